#pragma once

#include <QWidget>

#include "widgets/document.h"
#include "widgets/graph/graph_view.h"

class QLabel;

namespace cs {

/// The document's graph: a view that shows and changes the selection, under breadcrumbs.
class GraphPage : public QWidget {
  Q_OBJECT

 public:
  explicit GraphPage(Document& document);

  GraphView& view() { return *view_; }
  /// Of the document's model as it is now; null for none.
  void setColouring(ColouringPtr colouring);

 Q_SIGNALS:
  /// After what is under the pointer has been selected.
  void menuRequested(const QPoint& globalPosition);
  void inputsRequested();

 private:
  bool isCurrent() const;
  void showSelectedGraph(bool isAnotherModel);
  /// One step of a run changes several things, and the marks are made once for all.
  void invalidateMarks();
  void updateMarks();
  void updateBreadcrumbs();
  void revealSelection();
  void select(const Pick& pick, Qt::KeyboardModifiers modifiers);
  void enter(const Pick& pick);

  Document& document_;
  GraphView* view_;
  QLabel* breadcrumbs_;
  ColouringPtr colouring_;
  bool areMarksStale_ = false;
  bool isRevealPending_ = false;
  int32_t crumbledGraph_ = -1;
};

}  // namespace cs

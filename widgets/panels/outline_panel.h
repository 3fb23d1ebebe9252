#pragma once

#include "widgets/panel.h"
#include "widgets/panels/outline_model.h"

class QTreeView;

namespace cs {

class DiagramSource;
class Document;

/// The shown graph as a tree. Folding a group here folds it in the graph, and the other way round.
class OutlinePanel : public Panel {
  Q_OBJECT

 public:
  OutlinePanel(Document& document, DiagramSource& source);

 Q_SIGNALS:
  /// A group of the source's diagram, for the graph to scroll to.
  void groupChosen(int32_t group);

 private:
  void refresh() override;
  bool isCurrent() const;
  void expandAsDrawn();
  void showSelection();
  void select(const QModelIndex& index);
  void fold(const QModelIndex& index, bool isFolded);

  Document& document_;
  DiagramSource& source_;
  OutlineModel model_;
  QTreeView* tree_;
  bool isFoldingStale_ = true;
  bool isFollowing_ = false;
};

}  // namespace cs

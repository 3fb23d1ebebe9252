#pragma once

#include <QWidget>

#include "widgets/latest_job.h"
#include "widgets/panels/operator_table_model.h"

class QLabel;
class QTableView;

namespace cs {

class Document;

/// A sortable table of the operators above their totals. It shares the document's selection.
class OperatorTable : public QWidget {
  Q_OBJECT

 public:
  /// `scales` are names from "Colour by"; all that scripts publish come after them.
  OperatorTable(Document& document, std::vector<std::string> scales);

  /// From the next refresh on.
  void setScales(std::vector<std::string> scales) { scales_ = std::move(scales); }
  void sortByFirstScale();
  void refresh();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  /// Over the room that the other columns leave, if there is any.
  void stretchNames();
  void showContent(const FactsPtr& facts, std::vector<Colouring> scales);
  void showSelection();
  void selectRows();
  void copy() const;

  Document& document_;
  std::vector<std::string> scales_;
  OperatorTableModel model_;
  QTableView* table_;
  QLabel* totals_;
  bool isFollowing_ = false;
  LatestJob job_;
};

}  // namespace cs

#pragma once

#include "widgets/compare/comparison_model.h"
#include "widgets/latest_job.h"
#include "widgets/panel.h"

class QLabel;
class QPushButton;
class QTableView;

namespace cs {

class Document;

/// Holds the model against a reference on the current inputs, and selects the operator to blame.
class ComparePanel : public Panel {
  Q_OBJECT

 public:
  explicit ComparePanel(Document& document);

  /// Asks for a file, and compares with it.
  void chooseReference();

 private:
  QTableView* makeTable();
  void start(const std::string& reference);
  void finish(Comparison comparison);
  /// Drops the result or the work in progress.
  void forget(const QString& reason);
  void exportCsv();

  Document& document_;
  ComparisonModel model_;
  QLabel* verdict_;
  QPushButton* again_;
  QPushButton* cancel_;
  QPushButton* export_;
  std::string reference_;
  LatestJob job_;
};

}  // namespace cs

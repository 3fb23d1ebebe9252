#pragma once

#include "widgets/latest_job.h"
#include "widgets/passes/side_by_side.h"

class QComboBox;

namespace cs {

class Document;

/// An earlier version of the model beside the current one.
class ComparisonWindow : public SideBySide {
  Q_OBJECT

 public:
  ComparisonWindow(Document& document, QWidget* parent);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  ComparisonWindow(Document& document, QWidget* parent, QComboBox* baseline, QLabel* current);

  void listVersions();
  void compare();

  Document& document_;
  QComboBox* baseline_;
  QLabel* current_;
  LatestJob job_;
};

}  // namespace cs

#pragma once

#include "core/diagnose/check/model_check.h"
#include "widgets/latest_job.h"
#include "widgets/panel.h"

class QComboBox;
class QLabel;
class QListWidget;

namespace cs {

class Document;

/// What `check` finds in the file and, on request, in a run. Each finding links to its operator.
class ProblemsPanel : public Panel {
  Q_OBJECT

 public:
  explicit ProblemsPanel(Document& document);

 private:
  void refresh() override;
  void check(bool runs);
  void list(std::vector<Finding> findings, bool hasRun);
  void showCount(size_t count);

  Document& document_;
  QLabel* status_;
  QComboBox* target_;
  QListWidget* list_;
  std::vector<Finding> findings_;
  LatestJob job_;
};

}  // namespace cs

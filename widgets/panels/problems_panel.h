#pragma once

#include <memory>

#include "core/analysis/finding.h"
#include "widgets/panel.h"

class QComboBox;
class QListWidget;

namespace cs {

class Document;
class InquiryBar;
class Paragraph;
struct CheckResult;

/// What `check` finds in the file and, on request, in a run. Each finding links to its operator.
class ProblemsPanel : public Panel {
  Q_OBJECT

 public:
  explicit ProblemsPanel(Document& document);

 private:
  void refresh() override;
  void showState();
  void list(const CheckResult* result);
  void showCount(size_t count);
  /// For the current finding, or else the first.
  void offerStep();

  Document& document_;
  Paragraph* status_;
  QComboBox* target_;
  InquiryBar* progress_;
  QListWidget* list_;
  QLabel* hint_;
  NextStepButton* step_;
  std::shared_ptr<const CheckResult> shown_;
  /// Whether the user has asked for a run, and is to be taken to its first fault.
  bool awaitsRun_ = false;
  std::vector<Finding> findings_;
};

}  // namespace cs

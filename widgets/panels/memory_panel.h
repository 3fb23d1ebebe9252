#pragma once

#include "core/analysis/memory_plan.h"
#include "widgets/latest_job.h"
#include "widgets/panel.h"

class QComboBox;
class QLabel;
class QTreeWidget;

namespace cs {

class Document;
class MemoryChart;

/// What the entry graph's activations take, and which are live at the peak or at a chosen step.
class MemoryPanel : public Panel {
  Q_OBJECT

 public:
  explicit MemoryPanel(Document& document);

 private:
  void refresh() override;
  void showPlan(MemoryPlan plan);
  void showStep(int32_t step);

  Document& document_;
  std::shared_ptr<const MemoryPlan> plan_;
  QComboBox* mode_;
  QLabel* summary_;
  MemoryChart* chart_;
  QTreeWidget* live_;
  LatestJob job_;
};

}  // namespace cs

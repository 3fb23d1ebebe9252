#pragma once

#include "core/diagnose/report/arena_report.h"
#include "widgets/latest_job.h"
#include "widgets/panel.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QTreeWidget;

namespace cs {

class Document;
class MemoryChart;

/// What the entry graph's activations take, and which are live at the peak or at a chosen step. For
/// TFLite Micro, also the rest of its arena.
class MemoryPanel : public Panel {
  Q_OBJECT

 public:
  explicit MemoryPanel(Document& document);

 private:
  void refresh() override;
  int32_t shownGraph() const;
  void forget();
  void followDevice();
  void chooseDevice();
  void showPlan(MemoryPlan plan, std::optional<DeviceMemory> onDevice = {});
  void showArena(const DeviceMemory& memory);
  void showStep(int32_t step);

  Document& document_;
  std::shared_ptr<const MemoryPlan> plan_;
  /// Absent unless the target is TFLite Micro.
  std::optional<Device> device_;
  QComboBox* runtime_;
  QLineEdit* budget_;
  QComboBox* mode_;
  QLabel* summary_;
  MemoryChart* chart_;
  QTreeWidget* live_;
  QTreeWidget* parts_;
  NextStepButton* step_ = makeStepButton();
  LatestJob job_;
};

}  // namespace cs

#pragma once

#include <QWidget>

#include "core/analysis/memory_plan.h"

namespace cs {

/// Bytes against steps: what is live, or where a plan puts each tensor.
class MemoryChart : public QWidget {
  Q_OBJECT

 public:
  enum class Mode : uint8_t { Live, Greedy, Stored };

  void setPlan(std::shared_ptr<const MemoryPlan> plan);
  void setMode(Mode mode);
  void setStep(int32_t step);
  /// Draws a line at what a budget leaves for the plan.
  void setRoom(std::optional<int64_t> bytes);

 Q_SIGNALS:
  /// With the tensor under the pointer, or kNoTensor.
  void clicked(int32_t step, cs::TensorId tensor);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  const std::vector<MemoryPlan::Block>& blocks() const;
  int64_t mostBytes() const;
  QRectF plot() const;
  QRectF rectOf(const MemoryPlan::Block& block, int64_t mostBytes) const;
  void paintLiveBytes(QPainter& painter) const;
  void paintRoom(QPainter& painter) const;
  void paintBlocks(QPainter& painter) const;

  std::shared_ptr<const MemoryPlan> plan_;
  std::optional<int64_t> room_;
  Mode mode_ = Mode::Live;
  int32_t step_ = 0;
};

}  // namespace cs

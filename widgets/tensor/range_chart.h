#pragma once

#include <QWidget>

#include "core/compute/tensor_statistics.h"

namespace cs {

/// A bar for the range of each channel, over a band for what the tensor's encoding holds.
class RangeChart : public QWidget {
 public:
  RangeChart();

  /// Null hides it. `type` is that of the numbers which were counted.
  void display(std::shared_ptr<const TensorStatistics> statistics, const TensorType& type);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::shared_ptr<const TensorStatistics> statistics_;
  double low_ = 0;
  double high_ = 0;
  /// Of the encoding; 0 unless one serves all channels.
  double step_ = 0;
};

}  // namespace cs

#pragma once

#include <QWidget>

#include "widgets/tensor/shown_tensor.h"

class QLabel;
class QTableView;

namespace cs {

class ChannelFigures;
class RangeChart;

/// The figures of the whole tensor, above a table with a row for each channel.
class StatisticsPage : public QWidget {
  Q_OBJECT

 public:
  explicit StatisticsPage(ShownTensor& shown);

 Q_SIGNALS:
  /// An element or a channel has been picked, to be looked at.
  void picked();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  void pickChannel(int64_t channel);

  ShownTensor& shown_;
  QLabel* whole_;
  RangeChart* ranges_;
  QTableView* table_;
  ChannelFigures* channels_;
};

}  // namespace cs

#pragma once

#include <QWidget>

#include "widgets/tensor/shown_tensor.h"

class QComboBox;
class QSpinBox;

namespace cs {

/// The picture's mode, and for each axis an index or "all".
class SliceBar : public QWidget {
  Q_OBJECT

 public:
  explicit SliceBar(ShownTensor& shown);

  /// Whether the shown tensor leaves anything to choose.
  bool hasChoices() const;

 private:
  void addAxis();
  void sync();

  ShownTensor& shown_;
  QComboBox* mode_;
  std::vector<QSpinBox*> axes_;
};

}  // namespace cs

#include "widgets/tensor/slice_bar.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QSpinBox>

#include "widgets/text.h"

namespace cs {
namespace {

size_t longAxisCount(const TensorView& view) {
  return view.openAxes(Slice(view.rank(), kWholeAxis)).size();
}

}  // namespace

SliceBar::SliceBar(ShownTensor& shown) : shown_(shown), mode_(new QComboBox) {
  // Many axes are squeezed, rather than have the dock grow.
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(4, 3, 4, 3);
  row->setSpacing(3);
  row->addWidget(mode_);
  row->addStretch();
  mode_->setObjectName("mode");
  mode_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  connect(mode_, &QComboBox::activated, this, [this](int index) {
    shown_.arrange(shown_.arrangement().in(static_cast<PictureMode>(index), shown_.view()));
    sync();
  });
  connect(&shown, &ShownTensor::viewChanged, this, &SliceBar::sync);
  connect(&shown, &ShownTensor::arrangementChanged, this, &SliceBar::sync);
}

bool SliceBar::hasChoices() const {
  return shown_.hasElements() && longAxisCount(shown_.view()) > 1;
}

void SliceBar::addAxis() {
  const auto axis = static_cast<int>(axes_.size());
  QSpinBox* box = axes_.emplace_back(new QSpinBox);
  box->setObjectName(QString("axis%1").arg(axis));
  box->setKeyboardTracking(false);
  box->setWrapping(true);
  box->setMinimumWidth(40);
  static_cast<QHBoxLayout*>(layout())->insertWidget(axis + 1, box);
  connect(box, &QSpinBox::valueChanged, this, [this, axis](int index) {
    Arrangement changed = shown_.arrangement();
    changed.slice[axis] = index;
    shown_.arrange(changed);
  });
}

void SliceBar::sync() {
  if (!shown_.hasElements()) return;
  const TensorView& view = shown_.view();
  const Arrangement& arrangement = shown_.arrangement();
  if (mode_->count() == 0) mode_->addItems({"Channel", "Mosaic"});
  if (view.colourAxis() < 0) mode_->removeItem(2);
  if (view.colourAxis() >= 0 && mode_->count() == 2) mode_->addItem("RGB");
  mode_->setCurrentIndex(static_cast<int>(arrangement.modeIn(view)));
  mode_->setVisible(longAxisCount(view) > 2 && shown_.hasNumbers());

  while (std::ssize(axes_) < view.rank()) addAxis();
  for (int64_t axis = 0; axis < std::ssize(axes_); ++axis) {
    QSpinBox* box = axes_[axis];
    const QSignalBlocker quiet(box);
    box->setVisible(axis < view.rank() && view.shape()[axis] > 1);
    if (box->isHidden()) continue;
    const QString prefix = toQt(view.axisName(axis)) + (view.layout() ? " " : ": ");
    box->setPrefix(prefix);
    box->setSpecialValueText(prefix + "all");
    box->setRange(kWholeAxis, static_cast<int>(view.shape()[axis] - 1));
    box->setValue(static_cast<int>(arrangement.slice[axis]));
    const QString role = view.layout() ? toSentence(nameOf(roleOf(*view.layout(), axis)))
                                       : QString("Axis %1").arg(axis);
    box->setToolTip(QString("%1: one of %2, or all").arg(role).arg(view.shape()[axis]));
    box->setAccessibleName(role);
  }
}

}  // namespace cs

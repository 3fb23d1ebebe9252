#include "widgets/compare/difference_page.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>

#include "core/ir/convert.h"
#include "widgets/tensor/picture_view.h"
#include "widgets/tensor/slice_bar.h"
#include "widgets/text.h"

namespace cs {
namespace {

QLabel* makeCaption(const QString& name) {
  auto* label = new QLabel;
  label->setObjectName(name);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return label;
}

/// Of the one channel in the slice, or of the whole. Null while they are being computed.
const Statistics* statisticsInView(const ShownTensor& shown) {
  const auto& statistics = shown.statistics();
  if (!statistics) return nullptr;
  const int64_t channel = statistics->channels.empty() || shown.arrangement().isRgb
                              ? kWholeAxis
                              : shown.arrangement().slice[shown.view().channelAxis()];
  return channel == kWholeAxis ? &statistics->whole : &statistics->channels[channel];
}

}  // namespace

DifferencePage::DifferencePage() : run_(new QComboBox), note_(makeCaption("differenceNote")) {
  run_->setObjectName("differenceRun");
  run_->addItems({"From the reference's inputs", "In a plain run"});
  run_->setToolTip("The first shows the local error, and the second the total");
  note_->setTextFormat(Qt::PlainText);
  note_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  note_->setForegroundRole(QPalette::PlaceholderText);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(6, 2, 6, 0);
  grid->setHorizontalSpacing(8);
  grid->setVerticalSpacing(1);
  for (int side = 0; side < kSideCount; ++side) {
    auto* picture = new PictureView(shown_[side]);
    picture->setMinimumHeight(8);
    picture->setObjectName(QString("differencePicture%1").arg(side));
    grid->addWidget(captions_[side] = makeCaption(QString("differenceCaption%1").arg(side)), 0,
                    side);
    grid->addWidget(picture, 1, side);
    grid->setColumnStretch(side, 1);
    link(shown_[side]);
  }
  auto* slices = new SliceBar(shown_[kModel]);
  for (QWidget* control : slices->findChildren<QWidget*>()) control->setObjectName({});
  grid->addWidget(run_, 2, 0, Qt::AlignLeft);
  grid->addWidget(slices, 2, 1);
  grid->addWidget(note_, 2, 2);
  grid->setRowStretch(1, 1);
  connect(run_, &QComboBox::currentIndexChanged, this, &DifferencePage::load);
}

void DifferencePage::link(ShownTensor& leader) {
  const auto forAll = [this](auto change) {
    return [=, this] {
      for (ShownTensor& each : shown_) {
        if (each.hasNumbers()) change(each);
      }
      updateCaptions();
    };
  };
  connect(&leader, &ShownTensor::arrangementChanged, this,
          forAll([&](ShownTensor& each) { each.arrange(leader.arrangement()); }));
  connect(&leader, &ShownTensor::selectionChanged, this,
          forAll([&](ShownTensor& each) { each.select(leader.selected()); }));
  connect(&leader, &ShownTensor::hoverChanged, this,
          forAll([&](ShownTensor& each) { each.hover(leader.hovered()); }));
  for (const auto change : {&ShownTensor::statisticsChanged, &ShownTensor::arrangementChanged})
    connect(&leader, change, this, &DifferencePage::shareRange);
}

void DifferencePage::display(Subject subject) {
  subject_ = std::move(subject);
  load();
}

void DifferencePage::load() {
  job_.start(
      [own = run_->currentIndex() == 0 ? subject_.values.local : subject_.values.plain,
       reference =
           subject_.values.reference](const std::stop_token&) -> std::array<Value, kSideCount> {
        if (!own || !reference) return {};
        return {dequantize(own), dequantize(reference), absoluteDifference(own, reference)};
      },
      [this](const std::array<Value, kSideCount>& values) {
        for (int side = 0; side < kSideCount; ++side)
          shown_[side].show({.value = values[side], .layout = subject_.layout});
        if (ShownTensor& leader = shown_[kModel]; leader.hasNumbers()) {
          Arrangement arrangement = Arrangement::suggestedFor(leader.view());
          if (subject_.channel != kWholeAxis) {
            arrangement.isRgb = false;
            arrangement.slice[subject_.axis < 0 ? leader.view().rank() - 1 : subject_.axis] =
                subject_.channel;
          }
          for (ShownTensor& each : shown_) each.arrange(arrangement);
        }
        updateCaptions();
      });
}

void DifferencePage::shareRange() {
  updateCaptions();
  const Statistics* ours = statisticsInView(shown_[kModel]);
  const Statistics* theirs = statisticsInView(shown_[kReference]);
  if (!ours || !theirs) return;
  const double low = std::fmin(ours->min, theirs->min);
  const double high = std::fmax(ours->max, theirs->max);
  if (std::isnan(low)) return;
  for (const Side side : {kModel, kReference}) shown_[side].setRange(low, high);
}

void DifferencePage::updateCaptions() {
  const QString titles[] = {"Model", "Reference", "Absolute difference"};
  const ShownTensor& leader = shown_[kModel];
  const int64_t position = leader.hovered() >= 0 ? leader.hovered() : leader.selected();
  for (int side = 0; side < kSideCount; ++side) {
    const ShownTensor& shown = shown_[side];
    QString text;
    if (position >= 0 && shown.hasNumbers() && position < shown.view().value().count()) {
      text = shown.numberAt(position, 5);
    } else if (const Statistics* statistics = statisticsInView(shown)) {
      text = formatNumber(statistics->min, 3) + " … " + formatNumber(statistics->max, 3);
    }
    captions_[side]->setText("<b>" + titles[side] + "</b>&nbsp; " + text);
  }
  note_->setText(position >= 0 && leader.hasNumbers()
                     ? QString("Element %1").arg(leader.indexAt(position))
                 : subject_.record.empty()
                     ? QString()
                     : QString("Worst record: %1").arg(toQt(printable(subject_.record))));
}

}  // namespace cs

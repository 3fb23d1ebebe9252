#include "widgets/tensor/shown_tensor.h"

#include "core/compute/real_reader.h"
#include "core/ir/convert.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr int64_t kHistogramBins = 128;
constexpr size_t kLongestText = 200;

QString elementText(const Value& value, int64_t position) {
  return toQt(printable(formatElement(value, position).substr(0, kLongestText)));
}

}  // namespace

QString formatNumber(double number, int digits) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Inf" : "Inf";
  const bool isWhole = number == std::trunc(number) && std::abs(number) < std::pow(10, digits + 2);
  return isWhole ? QString::number(static_cast<qint64>(number))
                 : QString::number(number, 'g', digits);
}

void ShownTensor::show(Subject subject) {
  const Value& before = subject_.value;
  const bool isSame = subject.tensor == subject_.tensor && subject.name == subject_.name &&
                      before && subject.value && before.shape() == subject.value.shape() &&
                      sameEncoding(before.type(), subject.value.type());
  if (isSame && before.bytes().data() == subject.value.bytes().data()) return;
  if (isSame) subject.layout = subject_.layout;
  subject_ = std::move(subject);
  if (!isSame) {
    hasOwnRange_ = false;
    selected_ = hovered_ = -1;
  }
  rebuild(!isSame);
}

bool ShownTensor::hasNumbers() const { return hasElements() && isNumeric(view_.value().dtype()); }

void ShownTensor::rebuild(bool isFresh) {
  statisticsJob_.cancel();
  histogramJob_.cancel();
  statistics_ = nullptr;
  histogram_ = {};
  view_ = {};
  const Value& value = subject_.value;
  if (value && value.count() > 0 && kindOf(value.dtype()) != DTypeKind::Handle) {
    const std::optional<AxisLayout> stored = subject_.layout.layout;
    const auto preferred =
        stored ? preferredLayouts_.find(domainOf(*stored)) : preferredLayouts_.end();
    view_ = TensorView(showsStored_ ? asStored(value) : value, subject_.layout,
                       preferred == preferredLayouts_.end() ? stored : preferred->second);
    if (isFresh) arrangement_ = Arrangement::suggestedFor(view_);
  }
  if (hasNumbers()) {
    fitRange(sampledStatistics(view_.value()));
    statisticsJob_.start(
        [view = view_](const std::stop_token& stop) {
          return std::make_shared<TensorStatistics>(
              statisticsOf(view.value(), view.channels(), stop));
        },
        [this](std::shared_ptr<const TensorStatistics> statistics) {
          statistics_ = std::move(statistics);
          followChannel();
          Q_EMIT statisticsChanged();
        });
  }
  Q_EMIT viewChanged(isFresh);
}

void ShownTensor::viewIn(AxisLayout layout) {
  preferredLayouts_[domainOf(layout)] = layout;
  rebuild(true);
}

void ShownTensor::setStoredLayout(std::optional<AxisLayout> layout) {
  subject_.layout.layout = layout;
  if (layout) preferredLayouts_.erase(domainOf(*layout));
  rebuild(true);
}

void ShownTensor::setShowsStored(bool showsStored) {
  showsStored_ = showsStored;
  hasOwnRange_ = false;
  rebuild(false);
}

void ShownTensor::arrange(const Arrangement& arrangement) {
  if (arrangement == arrangement_) return;
  const int64_t before = soleChannel();
  arrangement_ = arrangement;
  if (soleChannel() != before) followChannel();
  Q_EMIT arrangementChanged();
}

int64_t ShownTensor::soleChannel() const {
  if (!statistics_ || statistics_->channels.empty()) return -1;
  const int64_t axis = view_.channelAxis();
  return arrangement_.isRgb && axis == view_.colourAxis() ? -1 : arrangement_.slice[axis];
}

void ShownTensor::followChannel() {
  if (!statistics_) return;
  const int64_t channel = soleChannel();
  const Statistics range = channel < 0 ? statistics_->whole : statistics_->channels[channel];
  fitRange(range);
  Q_EMIT shadingChanged();
  histogramJob_.start(
      [=, view = view_](const std::stop_token& stop) {
        return histogramOf(view.value(), range, kHistogramBins,
                           channel < 0 ? Channels() : view.channels(),
                           std::max<int64_t>(channel, 0), stop);
      },
      [this](Histogram histogram) {
        histogram_ = std::move(histogram);
        Q_EMIT shadingChanged();
      });
}

void ShownTensor::fitRange(const Statistics& statistics) {
  if (hasOwnRange_) return;
  shading_.low = std::isnan(statistics.min) ? 0 : statistics.min;
  shading_.high = std::isnan(statistics.max) ? 0 : statistics.max;
}

void ShownTensor::setRange(double low, double high) {
  hasOwnRange_ = true;
  shading_.low = low;
  shading_.high = high;
  Q_EMIT shadingChanged();
}

void ShownTensor::resetRange() {
  hasOwnRange_ = false;
  followChannel();
}

void ShownTensor::setGrey(bool isGrey) {
  shading_.isGrey = isGrey;
  Q_EMIT shadingChanged();
}

void ShownTensor::setMarksClipped(bool marksClipped) {
  shading_.marksClipped = marksClipped;
  Q_EMIT shadingChanged();
}

void ShownTensor::select(int64_t position) {
  if (position == selected_) return;
  selected_ = position;
  if (position >= 0) {
    Arrangement moved = arrangement_;
    const Ints index = view_.indexOf(position);
    for (int64_t axis = 0; axis < view_.rank(); ++axis) {
      if (moved.slice[axis] != kWholeAxis) moved.slice[axis] = index[axis];
    }
    arrange(moved);
  }
  Q_EMIT selectionChanged();
}

void ShownTensor::hover(int64_t position) {
  if (std::exchange(hovered_, position) != position) Q_EMIT hoverChanged();
}

QString ShownTensor::numberAt(int64_t position, int digits) const {
  const Value& value = subject_.value;
  const bool isReal = isFloat(value.dtype()) || (value.type().isQuantized() && !showsStored_);
  return isReal ? formatNumber(realAt(value, position), digits) : elementText(value, position);
}

QString ShownTensor::indexAt(int64_t position) const {
  return toQt(formatShape(view_.indexOf(position)));
}

QString ShownTensor::describe(int64_t position) const {
  const Value& value = subject_.value;
  QString text = indexAt(position) + "  " + elementText(value, position);
  if (value.type().isQuantized()) text += " → " + formatNumber(realAt(value, position), 6);
  const std::string label = hasNumbers() ? subject_.labels.of(value, position) : "";
  return label.empty() ? text : text + "  " + toQt(printable(label.substr(0, kLongestText)));
}

}  // namespace cs

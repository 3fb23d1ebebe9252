#include "core/inputs/input_sounds.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/sound.h"
#include "core/format/port_metadata.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

/// A waveform has one long axis, and swings around zero.
bool mayBeWaveform(const Tensor& tensor) {
  const TensorType& type = tensor.type;
  const Shape& shape = tensor.shapeWithUnknowns();
  const bool hasNegatives = isFloat(type.dtype) || (isInteger(type.dtype) &&
                                                    type.zeroPoint() > rangeOf(type.dtype).lowest);
  return hasNegatives && !shape.empty() && type.count() > 0 &&
         std::ranges::count_if(shape, [](int64_t size) { return size > 1; }) <= 1;
}

/// If no axis is long, the last unknown one follows the sound.
Shape windowShape(const Tensor& tensor, int64_t samples) {
  Shape shape = tensor.type.shape;
  const Shape& declared = tensor.shapeWithUnknowns();
  for (int64_t axis = std::ssize(shape); axis-- > 0 && elementCount(shape) == 1;) {
    if (declared[axis] < 0) shape[axis] = samples;
  }
  return shape;
}

}  // namespace

Recording::Recording(const Datum& sound, const Model& model, TensorRef tensor,
                     const SoundOptions& options, std::vector<std::string>& steps) {
  const Tensor& input = model.graphs[tensor.graph].tensors[tensor.tensor];
  require(mayBeWaveform(input),
          "input '{}' takes {}, which is no waveform; name the model that makes its features "
          "(--preprocess)",
          printable(input.name), formatType(input.type.withShape(input.shapeWithUnknowns())));
  const int64_t stated = options.rate > 0 ? options.rate : portMetadata(model, tensor).sampleRate;
  rate_ = stated > 0 ? stated : sound.sampleRate;
  samples_ = monoAt({sound.value, sound.sampleRate}, rate_);
  type_ = input.type.withShape(windowShape(input, samples_.count()));
  hop_ = options.hop > 0 ? options.hop : type_.count();

  if (const int64_t channels = sound.value.shape()[1]; channels > 1)
    steps.push_back(fmt::format("mixed {} channels down to one", channels));
  if (stated == 0) {
    steps.push_back(fmt::format("kept the sound at {} Hz, as the model states no rate", rate_));
  } else if (rate_ != sound.sampleRate) {
    steps.push_back(fmt::format("resampled from {} to {} Hz", sound.sampleRate, rate_));
  }
}

int64_t Recording::windows() const {
  const int64_t beyondFirst = std::max<int64_t>(samples_.count() - type_.count(), 0);
  return 1 + (beyondFirst + (std::min(hop_, type_.count()) - 1) / 2) / hop_;
}

Value Recording::window(int64_t index) const {
  Value window = Value::zeros({DType::Float32, type_.shape});
  const std::span<const float> rest = samples_.as<float>().subspan(index * hop_);
  std::copy_n(rest.begin(), std::min(std::ssize(rest), window.count()),
              window.writable<float>().begin());
  if (isFloat(type_.dtype) || type_.isQuantized()) return window;
  // Wider integers still carry 16-bit samples.
  const auto unit =
      static_cast<float>(std::min<int64_t>(rangeOf(type_.dtype).highest, INT16_MAX) + 1);
  for (float& sample : window.writable<float>()) sample = std::round(sample * unit);
  return cast(window, type_.dtype);
}

std::string Recording::startOf(int64_t index) const {
  return fmt::format("{:.{}f} s", secondsOf(index * hop_), secondsOf(hop_) < 0.01 ? 4 : 2);
}

std::string Recording::describeCut(int64_t windows) const {
  std::vector<std::string> steps;
  if (windows > 1) {
    steps.push_back(fmt::format("cut the sound into {} windows of {} samples, one every {}",
                                windows, type_.count(), hop_));
  }
  const int64_t surplus = samples_.count() - (windows - 1) * hop_ - type_.count();
  if (surplus > 0) steps.push_back(fmt::format("left out the last {:.3g} s", secondsOf(surplus)));
  if (surplus < 0) steps.push_back(fmt::format("added {:.3g} s of silence", secondsOf(-surplus)));
  return join(steps, ", and ");
}

}  // namespace cs

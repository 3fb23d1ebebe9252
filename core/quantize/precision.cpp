#include "core/quantize/precision.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/convert.h"

namespace cs {

const std::vector<std::string>& precisionNames() {
  static const std::vector<std::string> names{"float",   "int8",  "16x8",  "int4",  "dynamic",
                                              "float16", "uint8", "int16", "block4"};
  return names;
}

Precision findPrecision(std::string_view name) {
  const auto found = std::ranges::find(precisionNames(), name == "float32" ? "float" : name);
  require(found != precisionNames().end(), "a precision is one of {}, not '{}'",
          join(precisionNames()), printable(name));
  return static_cast<Precision>(found - precisionNames().begin());
}

DType activationTypeOf(Precision precision) {
  using enum DType;
  constexpr DType kTypes[] = {Float32, Int8, Int16, Int8, Float32, Float32, Uint8, Int16, Float32};
  return kTypes[static_cast<size_t>(precision)];
}

DType weightTypeOf(Precision precision) {
  using enum DType;
  constexpr DType kTypes[] = {Float32, Int8, Int8, Int4, Int8, Float16, Uint8, Int16, Int4};
  return kTypes[static_cast<size_t>(precision)];
}

Range rangeOf(std::span<const float> numbers) {
  Range range;
  for (const float x : numbers) {
    if (std::isnan(x)) return {-INFINITY, INFINITY};
    range.widen({x, x});
  }
  return range;
}

TensorType encodingFor(Range range, DType dtype) {
  // A tensor that was always 0 must not make a layer multiply its sums without bound.
  constexpr float kNarrowest = 1e-20F;
  range.widen({0, 0});
  if (range.amplitude() < kNarrowest) range.most = 1;
  const IntegerRange stored = rangeOf(dtype);
  if (dtype == DType::Int16)
    return {dtype,
            {},
            perTensorQuantization(range.amplitude() / static_cast<float>(stored.highest), 0)};
  const double scale =
      (double{range.most} - range.least) / static_cast<double>(stored.highest - stored.lowest);
  const double zeroPoint = std::round(static_cast<double>(stored.lowest) - range.least / scale);
  return {dtype, {}, perTensorQuantization(static_cast<float>(scale), saturate(zeroPoint, stored))};
}

TensorType fixedEncoding(Scaling scaling, DType dtype, bool reachesOne) {
  const auto [lowest, highest] = rangeOf(dtype);
  const auto encoding = [&](float span, int64_t levels, int64_t zeroPoint) {
    return TensorType{
        dtype,
        {},
        perTensorQuantization(span / static_cast<float>(levels - (reachesOne ? 1 : 0)), zeroPoint)};
  };
  if (dtype == DType::Int16) return encoding(scaling == Scaling::LogUnit ? 16 : 1, highest + 1, 0);
  const int64_t levels = highest - lowest + 1;
  if (scaling == Scaling::LogUnit) return encoding(16, levels, highest);
  return scaling == Scaling::Unit ? encoding(1, levels, lowest)
                                  : encoding(2, levels, lowest + levels / 2);
}

Range rangeHeldBy(const TensorType& type) {
  const auto [lowest, highest] = rangeOf(type.dtype);
  return {type.scale() * static_cast<float>(lowest - type.zeroPoint()),
          type.scale() * static_cast<float>(highest - type.zeroPoint())};
}

}  // namespace cs

#pragma once

#include <algorithm>
#include <cmath>

#include "core/ir/value.h"

namespace cs {

/// Stored elements from `first` on, as doubles. A complex number gives its real part.
void readNumbers(const Value& value, int64_t first, std::span<double> numbers);
double numberAt(const Value& value, int64_t index);
/// The number that the element stands for, which differs if the value is quantized.
double realAt(const Value& value, int64_t index);
/// The stored element as text, with as many digits as tell it from its neighbours.
std::string formatElement(const Value& value, int64_t index);

/// The stored elements of an integer or bool value.
Ints integersOf(const Value& value);
/// Integers that do not fit wrap around.
Value fromIntegers(TensorType type, std::span<const int64_t> integers);

/// Converts stored elements as C does, ignoring quantization, except that floats saturate.
Value cast(const Value& value, DType dtype);

/// The real numbers, as float32.
Value dequantize(const Value& value);
/// Float32 numbers in the element type and quantization of `encoding`. Ties round away from zero.
Value quantize(const Value& reals, const TensorType& encoding);

/// NaN gives 0, and numbers out of range the nearest end.
inline int64_t saturate(double number, IntegerRange range) {
  if (number <= static_cast<double>(range.lowest)) return range.lowest;
  if (number >= static_cast<double>(range.highest)) return range.highest;
  return std::isnan(number) ? 0 : static_cast<int64_t>(number);
}

inline int64_t quantizeNumber(float real, float scale, int64_t zeroPoint, IntegerRange range) {
  const float steps = real == 0 ? 0 : std::round(real / scale);
  return saturate(static_cast<double>(steps) + static_cast<double>(zeroPoint), range);
}

}  // namespace cs

#pragma once

#include "core/ir/value.h"

namespace cs {

/// Whether the elements can be read as numbers. Of complex ones, the real part is.
bool isNumeric(DType type);
/// Whether its elements stand for real numbers, and not for indices or truth values.
inline bool holdsReals(const TensorType& type) { return isFloat(type.dtype) || type.isQuantized(); }

/// A quantized value with scale 1 and zero point 0, so that its reals are its stored numbers.
Value asStored(const Value& value);

/// Reads the real numbers of a numeric value, which must outlive it.
class RealReader {
 public:
  explicit RealReader(const Value& value);

  double at(int64_t position) const;
  /// Whether a quantized element lies at an end of its type's range: -1 at the lower, 1 at the
  /// upper. An end that stands for zero, as after a ReLU, does not count.
  int saturationAt(int64_t position) const;
  /// Both for a run of elements. `ends` get 1 at either end, and are left alone unless quantized.
  void read(int64_t first, std::span<double> reals, std::span<uint8_t> ends) const;

 private:
  const Value& value_;
  bool isQuantized_;
  AxisSplit channels_;
  double lowest_ = 0;
  double highest_ = 0;
};

}  // namespace cs

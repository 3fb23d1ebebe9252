#pragma once

#include "core/ir/dtype.h"
#include "core/ir/quantization.h"

namespace cs {

/// All that is known about a value but its elements.
struct TensorType {
  DType dtype = DType::Float32;
  Shape shape{};
  QuantizationPtr quantization{};

  int64_t rank() const { return std::ssize(shape); }
  int64_t count() const { return elementCount(shape); }
  /// A negative axis counts from the end.
  int64_t dim(int64_t axis) const { return shape[axis < 0 ? axis + rank() : axis]; }

  /// Float tensors may carry leftover scales, which mean nothing.
  bool isQuantized() const {
    return quantization && !quantization->scales.empty() && isInteger(dtype);
  }
  bool isPerChannel() const { return isQuantized() && quantization->isPerChannel(); }
  /// 1 and 0 if not quantized.
  float scale(int64_t channel = 0) const {
    return isQuantized() ? quantization->scale(channel) : 1.0F;
  }
  int64_t zeroPoint(int64_t channel = 0) const {
    return isQuantized() ? quantization->zeroPoint(channel) : 0;
  }

  /// The axis that the scales run along; the only one of a vector, whatever the file claims.
  int64_t channelAxis() const { return rank() == 1 ? 0 : quantization->axis; }
  /// The elements as [outer, channels, inner], with one channel unless quantized per channel.
  /// Throws if the scales do not fit the shape.
  AxisSplit channels() const;

  TensorType withShape(Shape newShape) const { return {dtype, std::move(newShape), quantization}; }
};

/// Whether equal stored elements mean equal real numbers in both.
bool sameEncoding(const TensorType& a, const TensorType& b);

/// Throws unless a Value of this type can exist: a known element type, a sane shape, and
/// quantization that fits both.
void requireSaneType(const TensorType& type);

/// "int8[1,32,32,3]".
std::string formatType(const TensorType& type);

}  // namespace cs

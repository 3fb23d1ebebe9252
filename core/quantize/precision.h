#pragma once

#include <cmath>

#include "core/ir/tensor_type.h"
#include "core/ops/op_def.h"

// The schemes that an operator can be quantized in, and the encodings that they give.

namespace cs {

enum class Precision : uint8_t {
  Float,
  Int8,
  Int16x8,
  /// Of the weights, with int8 activations.
  Int4,
  /// Int8 weights with float activations.
  Dynamic,
  /// Of the constants.
  Float16,
  /// ONE's two, which only a Circle file can hold.
  Uint8,
  Int16,
  /// A language model's weights, in 4 bits with a scale for each block, and float activations.
  Block4,
};

/// "float", "int8", "16x8", in the order of the enum.
const std::vector<std::string>& precisionNames();
inline const std::string& nameOf(Precision precision) {
  return precisionNames()[static_cast<size_t>(precision)];
}
/// Throws if there is none.
Precision findPrecision(std::string_view name);

DType activationTypeOf(Precision precision);
DType weightTypeOf(Precision precision);
inline bool needsCalibration(Precision precision) {
  return activationTypeOf(precision) != DType::Float32;
}
inline bool isOnlyInCircle(Precision precision) {
  return precision == Precision::Uint8 || precision == Precision::Int16;
}

/// Real numbers. It is empty at first.
struct Range {
  float least = INFINITY;
  float most = -INFINITY;

  bool isEmpty() const { return least > most; }
  float amplitude() const { return isEmpty() ? 0 : std::max(-least, most); }
  void widen(Range other) { *this = {std::min(least, other.least), std::max(most, other.most)}; }
};

/// Not finite if one of the numbers is not.
Range rangeOf(std::span<const float> numbers);

/// A scalar type that holds the range, and 0 exactly. Int16 is symmetric.
TensorType encodingFor(Range range, DType dtype);
/// What the integer kernels demand of such a result. ONE's softmax reaches 1.
TensorType fixedEncoding(Scaling scaling, DType dtype, bool reachesOne);
/// What a per-tensor type can hold.
Range rangeHeldBy(const TensorType& type);

}  // namespace cs

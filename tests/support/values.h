#pragma once

#include "core/ir/value.h"

namespace cs::test {

using Numbers = std::vector<double>;

Value floats(Shape shape, const std::vector<float>& elements);
/// int32.
Value ints(Shape shape, const Ints& elements);
/// An int32 vector: a shape, axes, a permutation.
Value list(const Ints& elements);
Value bools(Shape shape, const Ints& elements);
Value strings(Shape shape, const std::vector<std::string_view>& elements);
/// Float32 0, 1, 2 and so on.
Value ramp(Shape shape);
/// Seeded: floats in [-1, 1), and integers over the type's range, but no wider than 16 bits.
Value noise(const TensorType& type, uint64_t seed);

TensorType f32(Shape shape);
TensorType quantized(DType dtype, Shape shape, float scale, int64_t zeroPoint = 0);

/// The stored elements.
Numbers numbersOf(const Value& value);

}  // namespace cs::test

#pragma once

#include "core/ir/tensor_type.h"

// Sets of element types, as a runtime's kernels tell them apart: an 8-bit or 16-bit integer with a
// scale is another type than one without.

namespace cs {

using TypeSet = uint32_t;

namespace types {

constexpr TypeSet kF16 = 1U << 0, kF32 = 1U << 1, kF64 = 1U << 2, kBf16 = 1U << 3;
constexpr TypeSet kI8 = 1U << 4, kI16 = 1U << 5, kI32 = 1U << 6, kI64 = 1U << 7;
constexpr TypeSet kU8 = 1U << 8, kU16 = 1U << 9, kU32 = 1U << 10, kU64 = 1U << 11;
constexpr TypeSet kQ4 = 1U << 12, kQ8 = 1U << 13, kQU8 = 1U << 14, kQ16 = 1U << 15;
constexpr TypeSet kBool = 1U << 16, kC64 = 1U << 17, kC128 = 1U << 18, kString = 1U << 19;
constexpr TypeSet kHandle = 1U << 20;
/// Those of Circle, and of versions of the format that no target has caught up with.
constexpr TypeSet kExotic = 1U << 21;

/// With a scale or without.
constexpr TypeSet kInt8 = kI8 | kQ8, kUint8 = kU8 | kQU8, kInt16 = kI16 | kQ16;
constexpr TypeSet kQuantized = kQ8 | kQU8 | kQ16;
constexpr TypeSet kAny = kExotic - 1;

}  // namespace types

/// The set of just this type.
TypeSet typeSetOf(const TensorType& type);
/// "float32, int32 or quantized int8".
std::string nameOfTypes(TypeSet set);

}  // namespace cs

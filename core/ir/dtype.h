#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/ir/codes.gen.h"

namespace cs {

enum class DTypeKind : uint8_t { Float, Signed, Unsigned, Bool, Complex, String, Handle, Unknown };

DTypeKind kindOf(DType type);
inline bool isFloat(DType type) { return kindOf(type) == DTypeKind::Float; }
inline bool isInteger(DType type) {
  return kindOf(type) == DTypeKind::Signed || kindOf(type) == DTypeKind::Unsigned;
}

/// "float32", "int4".
std::string nameOf(DType type);

/// The type whose C++ elements a Value of `type` holds: integers narrower than a byte take a whole
/// one, and GGML, MX and 8-bit float types are widened to float32.
DType memoryType(DType type);
/// Bytes per element in a Value. Throws for an unknown type.
int elementSize(DType type);
/// Bytes that `count` elements take in a model file; 0 where the type does not tell.
int64_t storedSize(DType type, int64_t count);

struct IntegerRange {
  int64_t lowest;
  int64_t highest;
};
/// For uint64, only the part that int64 can hold.
IntegerRange rangeOf(DType type);

float float16ToFloat(uint16_t bits);
uint16_t floatToFloat16(float value);
float bfloat16ToFloat(uint16_t bits);
uint16_t floatToBfloat16(float value);

/// Bool elements are bytes, since a file may hold any of 256 values in one.
enum class Boolean : uint8_t { False, True };
constexpr bool isTrue(Boolean value) { return value != Boolean::False; }
constexpr Boolean toBoolean(bool value) { return value ? Boolean::True : Boolean::False; }

struct Complex {
  float real;
  float imag;
};

template <class T>
consteval DType dtypeOf() {
  if constexpr (std::is_same_v<T, float>)
    return DType::Float32;
  else if constexpr (std::is_same_v<T, double>)
    return DType::Float64;
  else if constexpr (std::is_same_v<T, int8_t>)
    return DType::Int8;
  else if constexpr (std::is_same_v<T, int16_t>)
    return DType::Int16;
  else if constexpr (std::is_same_v<T, int32_t>)
    return DType::Int32;
  else if constexpr (std::is_same_v<T, int64_t>)
    return DType::Int64;
  else if constexpr (std::is_same_v<T, uint8_t>)
    return DType::Uint8;
  else if constexpr (std::is_same_v<T, uint16_t>)
    return DType::Uint16;
  else if constexpr (std::is_same_v<T, uint32_t>)
    return DType::Uint32;
  else if constexpr (std::is_same_v<T, uint64_t>)
    return DType::Uint64;
  else if constexpr (std::is_same_v<T, Boolean>)
    return DType::Bool;
  else if constexpr (std::is_same_v<T, Complex>)
    return DType::Complex64;
  else if constexpr (std::is_same_v<T, std::string_view>)
    return DType::String;
}

}  // namespace cs

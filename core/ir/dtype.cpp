#include "core/ir/dtype.h"

#include <array>
#include <bit>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/schema.h"

namespace cs {
namespace {

struct Traits {
  DTypeKind kind = DTypeKind::Unknown;
  DType memory{};
  int memorySize = 0;
  /// Bits that 32 elements take in a file, which is whole for the block types too.
  int bitsPer32 = 0;
};

constexpr Traits describe(DType type) {
  using enum DType;
  using Kind = DTypeKind;
  const auto plain = [type](Kind kind, int size) { return Traits{kind, type, size, size * 256}; };
  const auto widened = [](int bitsPer32) { return Traits{Kind::Float, Float32, 4, bitsPer32}; };
  switch (type) {
    case Float16:
    case Bfloat16: return plain(Kind::Float, 2);
    case Float32: return plain(Kind::Float, 4);
    case Float64: return plain(Kind::Float, 8);
    case Int8: return plain(Kind::Signed, 1);
    case Int16: return plain(Kind::Signed, 2);
    case Int32: return plain(Kind::Signed, 4);
    case Int64: return plain(Kind::Signed, 8);
    case Uint8: return plain(Kind::Unsigned, 1);
    case Uint16: return plain(Kind::Unsigned, 2);
    case Uint32: return plain(Kind::Unsigned, 4);
    case Uint64: return plain(Kind::Unsigned, 8);
    case Bool: return plain(Kind::Bool, 1);
    case Complex64: return plain(Kind::Complex, 8);
    case Complex128: return plain(Kind::Complex, 16);
    case Int2: return {Kind::Signed, Int8, 1, 64};
    case Int4: return {Kind::Signed, Int8, 1, 128};
    case Uint4: return {Kind::Unsigned, Uint8, 1, 128};
    case String: return {Kind::String, String, sizeof(std::string_view), 0};
    case Resource:
    case Variant: return {Kind::Handle, Int32, 4, 0};
    case Float8E4M3Fn:
    case Float8E5M2: return widened(256);
    case GgmlQ40: return widened(18 * 8);
    case GgmlQ41: return widened(20 * 8);
    case GgmlQ80: return widened(34 * 8);
    case GgmlQ81: return widened(36 * 8);
    case Mxfp4:
    case Mxint8: return widened(0);
  }
  return {.memory = type};
}

Traits traitsOf(DType type) {
  constexpr int kFirst = -8;
  static constexpr auto kKnown = [] {
    std::array<Traits, 32> table;
    for (int i = 0; i < std::ssize(table); ++i) table[i] = describe(static_cast<DType>(kFirst + i));
    return table;
  }();
  const int index = static_cast<int>(type) - kFirst;
  return index >= 0 && index < std::ssize(kKnown) ? kKnown[index] : Traits{.memory = type};
}

}  // namespace

DTypeKind kindOf(DType type) { return traitsOf(type).kind; }
DType memoryType(DType type) { return traitsOf(type).memory; }

std::string nameOf(DType type) {
  const std::string_view name = enumeratorName(dtypeNames(), static_cast<int>(type));
  if (name.empty()) return fmt::format("type {}", int{static_cast<int8_t>(type)});
  return lowerCase(name);
}

int elementSize(DType type) {
  const int size = traitsOf(type).memorySize;
  if (size == 0) fail("element {} is unknown", nameOf(type));
  return size;
}

int64_t storedSize(DType type, int64_t count) {
  return (count * traitsOf(type).bitsPer32 + 255) / 256;
}

IntegerRange rangeOf(DType type) {
  const Traits traits = traitsOf(type);
  if (!isInteger(type)) fail("{} is not an integer type", nameOf(type));
  const int bits = traits.bitsPer32 / 32;
  if (traits.kind == DTypeKind::Unsigned) return {0, INT64_MAX >> std::max(0, 63 - bits)};
  return {INT64_MIN >> (64 - bits), INT64_MAX >> (64 - bits)};
}

float float16ToFloat(uint16_t bits) { return static_cast<float>(std::bit_cast<_Float16>(bits)); }

uint16_t floatToFloat16(float value) {
  return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
}

float bfloat16ToFloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint16_t floatToBfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return (bits >> 16) | 0x40;
  const uint32_t roundToEven = 0x7fff + ((bits >> 16) & 1);
  return (bits + roundToEven) >> 16;
}

}  // namespace cs

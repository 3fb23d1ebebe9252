#include "core/ir/packed_types.h"

#include <cmath>

#include "core/base/error.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

int bitsOf(DType dtype) { return dtype == DType::Int2 ? 2 : 4; }

/// The first element is in the lowest bits, and rows are not padded.
Value unpackSubByte(const TensorType& type, const Bytes& stored) {
  const int bits = bitsOf(type.dtype);
  const int signBit = type.dtype == DType::Uint4 ? 0 : 1 << (bits - 1);
  Value value = Value::allocate(type);
  std::byte* elements = value.writableBytes();
  const auto* const codes = reinterpret_cast<const uint8_t*>(stored.data());
  const int64_t pairs = bits == 4 ? type.count() / 2 : 0;
  for (int64_t i = 0; i < pairs; ++i) {
    const uint8_t both = codes[i];
    elements[2 * i] = static_cast<std::byte>(((both & 15) ^ signBit) - signBit);
    elements[2 * i + 1] = static_cast<std::byte>(((both >> 4) ^ signBit) - signBit);
  }
  for (int64_t i = 2 * pairs, count = type.count(); i < count; ++i) {
    const int raw =
        (static_cast<int>(stored.data()[i * bits / 8]) >> (i * bits % 8)) & ((1 << bits) - 1);
    elements[i] = static_cast<std::byte>((raw ^ signBit) - signBit);
  }
  return value;
}

Bytes packSubByte(const Value& value) {
  const int bits = bitsOf(value.dtype());
  std::string packed(storedSize(value.dtype(), value.count()), '\0');
  for (int64_t i = 0, count = value.count(); i < count; ++i) {
    const int raw = static_cast<int>(value.bytes().data()[i]) & ((1 << bits) - 1);
    packed[i * bits / 8] = static_cast<char>(packed[i * bits / 8] | raw << (i * bits % 8));
  }
  return Bytes::copyOf(packed);
}

/// A block is a float16 scale, for the _1 types a second float16, and 32 values. In 4-bit blocks,
/// byte j holds elements j and j + 16.
Value unpackGgml(const TensorType& type, const Bytes& stored) {
  constexpr int kBlock = 32;
  require(type.count() % kBlock == 0, "shape {} is not whole blocks of 32",
          formatShape(type.shape));
  const bool isFourBit = type.dtype == DType::GgmlQ40 || type.dtype == DType::GgmlQ41;
  const int64_t blockBytes = storedSize(type.dtype, kBlock);
  const int64_t headerBytes = blockBytes - (isFourBit ? kBlock / 2 : kBlock);
  Value value = Value::allocate({DType::Float32, type.shape});
  float* real = value.writable<float>().data();
  for (int64_t at = 0; at < stored.size(); at += blockBytes) {
    const float scale = float16ToFloat(stored.read<uint16_t>(at));
    const float offset =
        type.dtype == DType::GgmlQ41 ? float16ToFloat(stored.read<uint16_t>(at + 2)) : 0;
    const int zeroPoint = type.dtype == DType::GgmlQ40 ? 8 : 0;
    const auto* codes = reinterpret_cast<const uint8_t*>(stored.data() + at + headerBytes);
    for (int j = 0; j < kBlock; ++j) {
      const int code =
          isFourBit ? (codes[j % 16] >> (j / 16 * 4)) & 15 : static_cast<int8_t>(codes[j]);
      *real++ = scale * static_cast<float>(code - zeroPoint) + offset;
    }
  }
  return value;
}

float float8ToFloat(DType dtype, uint8_t bits) {
  if (dtype == DType::Float8E5M2) return float16ToFloat(bits << 8);
  // E4M3 has float16's layout with a bias that is 8 lower, and no infinities.
  if ((bits & 0x7f) == 0x7f) return NAN;
  return 256 * float16ToFloat((bits & 0x80) << 8 | (bits & 0x7f) << 7);
}

Value unpackFloat8(const TensorType& type, const Bytes& stored) {
  Value value = Value::allocate({DType::Float32, type.shape});
  std::ranges::transform(stored.text(), value.writable<float>().begin(),
                         [&](char bits) { return float8ToFloat(type.dtype, bits); });
  return value;
}

/// A count, count + 1 offsets from the start, and the characters.
Value unpackStrings(const Shape& shape, const Bytes& stored) {
  const int64_t count = stored.read<int32_t>(0);
  require(count == elementCount(shape), "it holds {} strings where shape {} needs {}", count,
          formatShape(shape), elementCount(shape));
  std::vector<std::string_view> strings;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t begin = stored.read<int32_t>(4 + 4 * i);
    strings.push_back(stored.slice(begin, stored.read<int32_t>(8 + 4 * i) - begin).text());
  }
  return Value::ofStrings(shape, strings);
}

Bytes packStrings(std::span<const std::string_view> strings) {
  const auto count = static_cast<int32_t>(strings.size());
  std::vector<int32_t> header{count, 4 * (count + 2)};
  std::string characters;
  for (const std::string_view text : strings) {
    characters += text;
    header.push_back(header.back() + static_cast<int32_t>(text.size()));
  }
  return Bytes::copyOf(std::string(asText(header.data(), std::ssize(header))) + characters);
}

}  // namespace

Value unpackElements(const TensorType& type, const Bytes& stored) {
  using enum DType;
  const Bytes used = stored.slice(0, storedSize(type.dtype, type.count()));
  switch (type.dtype) {
    case Int2:
    case Int4:
    case Uint4: return unpackSubByte(type, used);
    case GgmlQ40:
    case GgmlQ41:
    case GgmlQ80:
    case GgmlQ81: return unpackGgml(type, used);
    case Float8E4M3Fn:
    case Float8E5M2: return unpackFloat8(type, used);
    case String: return unpackStrings(type.shape, stored);
    case Mxfp4:
    case Mxint8:
    case Resource:
    case Variant: fail("a constant of type {} cannot be decoded", nameOf(type.dtype));
    default: return {type, used};
  }
}

Bytes packElements(const Value& value) {
  if (value.dtype() == DType::String) return packStrings(value.as<std::string_view>());
  if (memoryType(value.dtype()) == value.dtype()) return value.bytes();
  require(isInteger(value.dtype()), "a constant of type {} cannot be encoded",
          nameOf(value.dtype()));
  return packSubByte(value);
}

}  // namespace cs

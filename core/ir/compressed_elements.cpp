#include "core/ir/compressed_elements.h"

#include <algorithm>

#include "core/base/error.h"

namespace cs {
namespace {

/// `count` bits from bit `first` on, with zeros past the end.
int64_t bitsAt(const Bytes& stream, int64_t first, int count) {
  int64_t bits = 0;
  for (int64_t at = first; at < first + count; ++at) {
    const int byte = at / 8 < stream.size() ? std::to_integer<int>(stream.data()[at / 8]) : 0;
    bits = bits << 1 | (byte >> (7 - at % 8) & 1);
  }
  return bits;
}

void requireBits(int64_t bytes, int64_t bits) {
  require(bytes * 8 >= bits, "its compressed data has {} bytes where {} are needed", bytes,
          (bits + 7) / 8);
}

int plainElementSize(DType dtype) {
  require(storedSize(dtype, 8) == int64_t{8} * elementSize(dtype),
          "elements of type {} cannot be compressed", nameOf(dtype));
  return elementSize(dtype);
}

}  // namespace

void IndexedElements::check(const TensorType& type, int64_t indexBytes, int64_t valueBytes) const {
  constexpr int kWidestIndex = 7;
  require(indexBits >= 1 && indexBits <= kWidestIndex,
          "its lookup indices have {} bits, where 1 to {} are possible", indexBits, kWidestIndex);
  requireBits(indexBytes, type.count() * indexBits);
  const int64_t needed =
      std::max<int64_t>(valuesPerChannel, 1) * type.channels().size * plainElementSize(type.dtype);
  require(valueBytes >= needed, "its lookup table has {} bytes where {} are needed", valueBytes,
          needed);
}

Value IndexedElements::decode(const TensorType& type, const Bytes& indices,
                              const Bytes& values) const {
  check(type, indices.size(), values.size());
  const int size = elementSize(type.dtype);
  const AxisSplit channels = type.channels();
  Value result = Value::allocate(type);
  for (int64_t i = 0, count = type.count(); i < count; ++i) {
    const int64_t index = bitsAt(indices, i * indexBits, indexBits);
    require(index < valuesPerChannel, "element {} is entry {} of a lookup table of {}", i, index,
            valuesPerChannel);
    const int64_t channel = i / channels.inner % channels.size;
    std::copy_n(values.data() + (channel * valuesPerChannel + index) * size, size,
                result.writableBytes() + i * size);
  }
  return result;
}

Value decodePruned(const TensorType& type, const Bytes& mask, const Bytes& values) {
  const int size = plainElementSize(type.dtype);
  requireBits(mask.size(), type.count());
  Value result = Value::zeros(type);
  int64_t used = 0;
  for (int64_t i = 0, count = type.count(); i < count; ++i) {
    if (bitsAt(mask, i, 1) == 0) continue;
    require(used + size <= values.size(), "its mask keeps more than its {} values",
            values.size() / size);
    std::copy_n(values.data() + used, size, result.writableBytes() + i * size);
    used += size;
  }
  return result;
}

Value decodeHuffman(const TensorType& type, const Bytes& codes, const HuffmanTables& tables) {
  require(type.dtype == DType::Int8 || (type.dtype == DType::Int16 && tables.isWide),
          "these Huffman tables cannot hold {}", nameOf(type.dtype));
  // From the top, an entry has a bit for "is a symbol", four for a number of bits, and a value.
  const int valueBits = tables.isWide ? 27 : 11;
  const auto entryAt = [&](int64_t index) -> int64_t {
    require((index + 1) * (tables.isWide ? 4 : 2) <= tables.entries.size(),
            "a code leads outside its Huffman tables");
    return tables.isWide ? tables.entries.read<uint32_t>(4 * index)
                         : tables.entries.read<uint16_t>(2 * index);
  };
  int64_t position = 0;
  const auto nextSymbol = [&] {
    int64_t index = 0;
    for (int indexBits = tables.firstIndexBits;;) {
      index += bitsAt(codes, position, indexBits);
      const int64_t entry = entryAt(index);
      const int64_t value = entry & ((1 << valueBits) - 1);
      const auto bits = static_cast<int>(entry >> valueBits & 15);
      const bool isSymbol = entry >> (valueBits + 4) != 0;
      position += isSymbol ? std::min(bits, indexBits) : indexBits;
      requireBits(codes.size(), position);
      if (isSymbol) return value;
      index += value;
      indexBits = bits + 1;
    }
  };
  Value result = Value::allocate(type);
  if (type.dtype == DType::Int8) {
    for (int8_t& x : result.writable<int8_t>()) x = static_cast<int8_t>(nextSymbol());
  } else {
    for (int16_t& x : result.writable<int16_t>()) x = static_cast<int16_t>(nextSymbol());
  }
  return result;
}

}  // namespace cs

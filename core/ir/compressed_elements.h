#pragma once

#include "core/ir/value.h"

// TFLite Micro's three ways to compress a tensor. Each pairs a stream of bits, read from the
// highest bit of a byte down, with a table. All throw if the two do not give a tensor of `type`.

namespace cs {

/// Each element is an index of `indexBits` into its channel's `valuesPerChannel` values.
struct IndexedElements {
  int indexBits;
  int64_t valuesPerChannel;

  /// Judges by the sizes alone.
  void check(const TensorType& type, int64_t indexBytes, int64_t valueBytes) const;
  Value decode(const TensorType& type, const Bytes& indices, const Bytes& values) const;
};

/// A set bit takes the next of `values`, and a clear one stands for zero.
Value decodePruned(const TensorType& type, const Bytes& mask, const Bytes& values);

/// Prefix codes, which lead through nested tables to an integer.
struct HuffmanTables {
  Bytes entries;
  /// Entries have 32 bits, not 16.
  bool isWide;
  int firstIndexBits;
};
Value decodeHuffman(const TensorType& type, const Bytes& codes, const HuffmanTables& tables);

}  // namespace cs

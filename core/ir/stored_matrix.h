#pragma once

#include "core/ir/value.h"

namespace cs {

/// Weights of rank 2 in 8 bits or fewer, as their file packs them.
struct StoredMatrix {
  /// Of the whole, expanded.
  TensorTypePtr type;
  DType code;
  Bytes codes;
  /// 0 unless each run of so many in a row has its own scale.
  int64_t blockSize = 0;
  Value blockScales{};
  /// May be empty.
  Value blockZeroPoints{};

  int64_t rows() const { return type->dim(0); }
  int64_t depth() const { return type->dim(1); }
  int64_t rowBytes() const { return storedSize(code, depth()); }

  /// These rows, as decodeConstant would give them.
  Value expand(int64_t first, int64_t count) const;
};

/// The real numbers of elements that have a scale for each `blockSize`. The zero points may be
/// empty.
Value applyBlocks(const Value& stored, int64_t blockSize, const Value& scales,
                  const Value& zeroPoints);

}  // namespace cs

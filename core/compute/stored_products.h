#pragma once

#include "core/ir/stored_matrix.h"

// Products that read 4-bit and 8-bit weights where their file has put them.

namespace cs {

/// Whether the functions below take it: signed codes without zero points, in whole vectors.
bool canMultiplyAsStored(const StoredMatrix& weights);

/// Rows of int8 numbers, in the order that the codes of a matrix meet them.
struct ArrangedRows {
  ArrangedRows(const StoredMatrix& weights, std::span<const int8_t> numbers);

  int64_t count;
  /// For 4-bit codes: of each 64, those at even places and then those at odd ones.
  std::vector<int8_t> split;
  /// For 4-bit codes, which are multiplied as if 8 larger: what that adds to each 8 products.
  std::vector<int32_t> excess;
  /// For 8-bit codes.
  std::vector<int16_t> widened;
};

/// Each row times the `units` rows of the weights from `firstUnit` on, as [rows, units]. A sum does
/// not depend on which others are made with it.
void sumCodes(const StoredMatrix& weights, int64_t firstUnit, int64_t units,
              const ArrangedRows& rows, int32_t* sums);
/// The same for weights in blocks, with each block's scale applied.
void sumBlocks(const StoredMatrix& weights, int64_t firstUnit, int64_t units,
               const ArrangedRows& rows, float* sums);

}  // namespace cs

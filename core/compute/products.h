#pragma once

#include "core/compute/packed_weights.h"
#include "core/compute/patches.h"

namespace cs {

/// Patches have the type of the weights: float, double, int16_t, or int8_t if this holds.
bool multipliesBytes();
/// An element of int8_t patches counts as this much more than it is.
constexpr int32_t kByteOffset = 128;

/// The most columns of that type of weights that the inner loop sums at once.
int64_t panelWidth(DType weights);
/// The columns in one vector of sums.
int64_t vectorWidth(DType weights);
constexpr int64_t kMaxPanelWidth = 64;
/// The rows that the inner loop sums at once.
constexpr int64_t kTileRows = 6;
/// Integer patches are read in whole lanes, and so up to this many bytes past their end.
constexpr int64_t kPatchOverrun = 3;

/// The sums for `columns` columns in whole panels from `firstColumn` on. They are the destination's
/// first columns. A pass of its inner loop is one step of one tile.
void multiply(const Patches& patches, const PackedWeights& weights, int64_t firstColumn,
              int64_t columns, const Destination& destination, Lookahead& lookahead);

}  // namespace cs

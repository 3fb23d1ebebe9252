#pragma once

#include "core/compute/packed_weights.h"
#include "core/compute/patches.h"

namespace cs {

/// Whether the processor multiplies uint8_t patches by int8_t weights, four to a lane. Otherwise
/// patches have the type of the weights: float, double or int16_t.
bool multipliesBytes();

/// The most columns of that type of weights that the inner loop sums at once.
int64_t panelWidth(DType weights);
/// The columns in one vector of sums.
int64_t vectorWidth(DType weights);
constexpr int64_t kMaxPanelWidth = 64;
/// The rows that the inner loop sums at once.
constexpr int64_t kTileRows = 6;
/// Integer patches are read in whole lanes, and so up to this many bytes past their end.
constexpr int64_t kPatchOverrun = 3;

/// Brings weights into the cache while earlier ones are multiplied, `step` bytes for each pass of
/// the inner loop.
struct Lookahead {
  uintptr_t address = 0;
  int64_t step = 0;
};

/// The sums for the panel that starts at `firstColumn`. They are the destination's first columns.
void multiply(const Patches& patches, const PackedWeights& weights, int64_t firstColumn,
              const Destination& destination, Lookahead& lookahead);

}  // namespace cs

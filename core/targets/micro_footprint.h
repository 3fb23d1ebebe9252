#pragma once

#include "core/targets/target.h"

namespace cs::micro {

/// What one operator asks of the arena on a 32-bit device.
struct Footprint {
  /// Its parsed options.
  int64_t options = 0;
  /// Its kernel's own record, and any tables, states and copies of operands.
  int64_t data = 0;
  /// A multiplier and a shift for each channel.
  int64_t multipliers = 0;
  /// In the head, while it runs.
  std::vector<int64_t> scratch{};
};

/// By the shapes that the file declares. The node must be valid.
Footprint footprintOf(const Graph& graph, const Node& node, MicroKernels kernels);

/// Every buffer starts at a multiple of 16.
constexpr int64_t aligned(int64_t bytes) { return (bytes + 15) / 16 * 16; }
/// It takes a whole byte for 4 bits.
int64_t bytesOf(const TensorType& type);

}  // namespace cs::micro

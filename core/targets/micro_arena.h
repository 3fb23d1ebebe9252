#pragma once

#include <stop_token>

#include "core/targets/target.h"

// The memory that TFLite Micro takes for a model on a 32-bit device.

namespace cs {

/// A tensor or a kernel's scratch buffer in the arena's head.
struct ArenaBuffer {
  /// For a scratch buffer, the tensor is kNoTensor.
  TensorRef tensor;
  /// The operator whose scratch buffer it is; else kNoNode.
  NodeId node = kNoNode;
  /// Aligned to 16.
  int64_t bytes = 0;
  /// Both included. The inputs are made at 0, each operator takes one more, and so does entering a
  /// subgraph. -1 for a tensor that nothing uses.
  int32_t first = -1;
  int32_t last = -1;
  /// As the file's offline plan says, or else the greedy planner.
  int64_t offset = 0;
};

struct MicroArena {
  struct Item {
    std::string_view name;
    int64_t bytes;
  };

  MicroKernels kernels = MicroKernels::Reference;
  /// The head, which activations and scratch buffers share.
  int64_t planned = 0;
  std::vector<ArenaBuffer> buffers{};
  /// When each operator of subgraph 0 starts, as buffers count.
  std::vector<int32_t> starts{};
  bool hasOfflinePlan = false;
  /// What stays for good, with the largest part first.
  std::vector<Item> tail{};
  /// What allocating needs for a moment, beyond the head.
  int64_t transient = 0;
  /// An arena in which AllocateTensors succeeds: all of the above. The table of resource variables
  /// lies outside it.
  int64_t total = 0;

  int64_t tailBytes() const;
};

/// In the planner's order: all tensors that need memory, and then the scratch buffers.
std::vector<ArenaBuffer> arenaBuffers(const Model& model,
                                      MicroKernels kernels = MicroKernels::Reference);

/// An operator that it has no kernel for counts with no data of its own. Throws if the model is
/// invalid, or its offline plan is another model's.
MicroArena microArena(const Model& model, MicroKernels kernels = MicroKernels::Reference,
                      const std::stop_token& stop = {});

/// Why the arena does not fit the budget, and what takes most; empty if it fits.
std::string excessOver(int64_t budget, const Model& model, const MicroArena& arena);

}  // namespace cs

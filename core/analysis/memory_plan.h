#pragma once

#include "core/analysis/model_facts.h"
#include "core/ops/run_options.h"

namespace cs {

/// The memory that one graph's activations take, by the shapes in the file.
struct MemoryPlan {
  /// A tensor, live from one step to another, both included.
  struct Block {
    TensorId tensor;
    int32_t first;
    int32_t last;
    int64_t bytes;
    int64_t offset = 0;

    int64_t end() const { return offset + bytes; }
    bool isLiveAt(int32_t step) const { return first <= step && step <= last; }
  };

  std::vector<NodeId> order;
  /// By step.
  std::vector<int64_t> liveBytes;
  int32_t peakStep = 0;
  /// As a greedy planner places them: largest first, each in the lowest gap, aligned to 16 bytes.
  std::vector<Block> blocks;
  int64_t arenaBytes = 0;
  /// As ONE's stored plan places them, if the model has one.
  std::vector<Block> storedBlocks;
  /// Tensors that are live at once and overlap in the stored plan.
  std::vector<Finding> overlaps;
  /// Some sizes depend on the input, and count as the file declares them.
  bool isEstimate = false;

  /// Largest first.
  std::vector<Block> liveAt(int32_t step) const;
};

/// Throws if the graph has a cycle.
MemoryPlan planMemory(const ModelFacts& facts, int32_t graph, Order order = Order::Stored,
                      const std::stop_token& stop = {});

/// None if the model has no plan, or cannot be scheduled.
std::vector<Finding> overlapsInStoredPlan(const ModelFacts& facts,
                                          const std::stop_token& stop = {});

}  // namespace cs

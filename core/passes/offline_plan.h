#pragma once

#include <optional>
#include <span>
#include <stop_token>

#include "core/ir/model.h"

// TFLite Micro's offline plan: metadata that says where in the arena each tensor lies.

namespace cs {

constexpr std::string_view kOfflinePlan = "OfflineMemoryAllocation";

/// Memory that is needed from step `first` to step `last`.
struct Block {
  int64_t bytes;
  int32_t first;
  int32_t last;
};

/// An offset for each block, such that those that are needed at the same step do not overlap, and
/// the highest ends as low as a search of bounded length gets it. Empty if millions of pairs meet.
std::vector<int64_t> pack(std::span<const Block> blocks, const std::stop_token& stop = {});

/// The model with a new plan. Nothing if that would not save memory.
std::optional<Model> withOfflinePlan(const Model& model, const std::stop_token& stop = {});

/// Whether it has a plan that is cut short, or is for another number of tensors.
bool hasForeignPlan(const Model& model);
/// Returns whether the model had one.
bool dropOfflinePlan(Model& model);

}  // namespace cs

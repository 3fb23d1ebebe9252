#pragma once

#include "core/analysis/memory_plan.h"
#include "core/targets/micro_arena.h"

// What a model takes on a microcontroller, as people and scripts read it.

namespace cs {

struct DeviceMemory {
  Device device;
  MicroArena arena;
  /// The size of the .tflite that a save would write, without the runtime's code.
  int64_t flashBytes = 0;
  /// As `excessOver` has it.
  std::string excess{};
  /// How many things keep TFLite Micro from running the model. The figures are then a guess.
  int64_t obstacles = 0;

  /// The head, the tail's parts and the rest, which add up to the arena.
  std::vector<MicroArena::Item> items() const;
  /// "Arena 98.3 KiB with the reference kernels  ·  Flash 325 KiB", and what is amiss.
  std::string summary() const;
};

/// Throws as `microArena` does.
DeviceMemory deviceMemoryOf(const Model& model, const Device& device,
                            const std::stop_token& stop = {});

/// docs/microcontrollers.md lists the keys.
std::string deviceMemoryAsJson(const DeviceMemory& memory);
std::vector<std::string> deviceMemoryAsLines(const DeviceMemory& memory);

/// The head by the operators of subgraph 0. Scratch buffers and the tensors of other subgraphs are
/// blocks of kNoTensor.
MemoryPlan planOfHead(const MicroArena& arena);

/// "96K", "1.5M", "98304": K and M are 1,024 and its square. Throws for anything else.
int64_t parseBudget(std::string_view text);

}  // namespace cs

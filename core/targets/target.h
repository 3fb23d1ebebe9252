#pragma once

#include <optional>
#include <stop_token>

#include "core/ir/model.h"
#include "core/targets/objections.h"

// The runtimes that a file is written for. Our own kernels take far more than any of them does.

namespace cs {

enum class Target : uint8_t { Tflite, Micro };

/// The kernels that a firmware links, which ask for different buffers. CMSIS-NN is as GCC builds it
/// for a Cortex-M with the DSP extension.
enum class MicroKernels : uint8_t { Reference, CmsisNn };
/// As `--kernels` has them, in the order of the enum.
const std::vector<std::string>& microKernelNames();
/// Throws if there are none.
MicroKernels findMicroKernels(std::string_view name);

/// A microcontroller, as far as the target `micro` goes.
struct Device {
  MicroKernels kernels = MicroKernels::Reference;
  /// The bytes that it can spare for the arena.
  std::optional<int64_t> budget{};

  bool operator==(const Device&) const = default;
};

/// As `--target` has them, in the order of the enum.
const std::vector<std::string>& targetNames();
/// Throws if there is none.
Target findTarget(std::string_view name);

/// "reference", "optimized", "xnnpack", "without_flex" and "micro".
std::vector<std::string> namesOf(KernelSets sets);
/// What follows "TFLite cannot run it": " with its reference kernels", or nothing if all agree.
std::string_view describeKernels(KernelSets sets);

/// "TFLite cannot run ", the subject, and the reason.
std::string verdictOn(std::string_view subject, const Objection& objection);

/// Something in a model that keeps a runtime from running it rightly.
struct Obstacle : Objection {
  /// Absent if it is about no one operator.
  std::optional<NodeRef> node;
  /// "TFLite cannot run operator 3 (POW): " and the reason.
  std::string message;

  /// Whether it stops an app that takes the runtime as it comes.
  bool isFault() const { return (kernels & (kernels::kXnnpack | kernels::kMicro)) != 0; }
};

/// In the file's order. A Circle model is judged as `convert` would write it. Invalid operators are
/// passed over.
std::vector<Obstacle> obstaclesTo(Target target, const Model& model,
                                  const std::stop_token& stop = {});

/// A line for each type of operator, with the first operator and the number of others.
std::vector<std::string> summarize(const Model& model, const std::vector<Obstacle>& obstacles);

}  // namespace cs

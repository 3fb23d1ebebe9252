#pragma once

#include <optional>
#include <stop_token>

#include "core/ir/model.h"
#include "core/targets/objections.h"

// The runtimes that a file is written for. Our own kernels take far more than any of them does.

namespace cs {

enum class Target : uint8_t { Tflite, Micro };

/// As `--target` has them, in the order of the enum.
const std::vector<std::string>& targetNames();
/// Throws if there is none.
Target findTarget(std::string_view name);

/// "reference", "optimized", "xnnpack" and "without_flex".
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
  bool isFault() const { return (kernels & kernels::kXnnpack) != 0; }
};

/// In the file's order. A Circle model is judged as `convert` would write it. Invalid operators are
/// passed over.
std::vector<Obstacle> obstaclesTo(Target target, const Model& model,
                                  const std::stop_token& stop = {});

/// A line for each type of operator, with the first operator and the number of others.
std::vector<std::string> summarize(const Model& model, const std::vector<Obstacle>& obstacles);

}  // namespace cs

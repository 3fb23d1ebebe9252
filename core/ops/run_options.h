#pragma once

#include <optional>

#include "core/base/limits.h"
#include "core/ir/model.h"

namespace cs {

enum class Order : uint8_t {
  /// ONE's plan where it is complete and respects dependencies, else a stable topological sort of
  /// the file's order.
  Stored,
  /// From the outputs, operands left to right, and then the operators that feed no output.
  DepthFirst,
  /// Without those, unless they touch state.
  DepthFirstLive,
};

/// How an integer operator scales its sums to the output.
enum class Rounding : uint8_t {
  /// As TFLite's reference kernels: after the product, and again after the shift.
  Double,
  /// As XNNPACK: once.
  Single,
};

struct RunOptions {
  /// Whose runtime to follow where the two compute differently; by default the model's own.
  /// With integer weights and a float input, TFLite quantizes the input and ONE dequantizes the
  /// weights. Where an operator only moves data, TFLite ignores a change of scale and ONE applies
  /// it.
  std::optional<Format> conventions{};
  /// Gives TFLite Micro's bits where they differ from TFLite's. It implies TFLite's conventions,
  /// unless others are chosen.
  bool followsMicro = false;
  Rounding rounding = Rounding::Double;
  int threads = 1;
  Order order = Order::Stored;
  /// A run that executes more operators than this fails, which ends an endless WHILE.
  int64_t stepLimit = limits::kDefaultSteps;

  bool operator==(const RunOptions&) const = default;
};

}  // namespace cs

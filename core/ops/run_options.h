#pragma once

#include <optional>

#include "core/base/limits.h"
#include "core/ir/model.h"

namespace cs {

struct RunOptions {
  /// Whose runtime to follow where the two compute differently; by default the model's own.
  /// With integer weights and a float input, TFLite quantizes the input and ONE dequantizes the
  /// weights. Where an operator only moves data, TFLite ignores a change of scale and ONE applies
  /// it.
  std::optional<Format> conventions{};
  int threads = 1;
  /// A run that executes more operators than this fails, which ends an endless WHILE.
  int64_t stepLimit = limits::kDefaultSteps;
};

}  // namespace cs

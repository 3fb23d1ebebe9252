#pragma once

#include <stop_token>

#include "core/ir/model.h"

// The folder that TICO's recipe for language models writes, with a file for each layer.

namespace cs {

bool isLayerFolder(const std::string& path);

/// One model with the signatures "decode" and "prefill", as far as there are layers for them.
/// `variant` is "q" or "f32"; by default the first of those that the folder has.
Model loadLayerFolder(const std::string& path, std::string variant, const std::stop_token& stop);

}  // namespace cs

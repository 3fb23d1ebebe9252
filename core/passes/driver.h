#pragma once

#include <stop_token>

#include "core/passes/pass.h"

namespace cs {

/// Applies the passes to a copy of the model, which shares its weights, until none matches. Their
/// order does not matter. Where the result is the model as it was, `rewrites` is 0.
PassResult applyPasses(const Model& model, std::span<const PassDef* const> passes,
                       const std::stop_token& stop = {}, const PassSettings& settings = {});

}  // namespace cs

#pragma once

#include "core/analysis/model_facts.h"

namespace cs {

/// "314 → 71 operators, 1.2 M → 1.1 M MACs, 4 MiB → 1 MiB of weights", and the peak of subgraph 0's
/// activations. What stayed is left out.
std::string describeSizeChange(const ModelFacts& before, const ModelFacts& after);

}  // namespace cs

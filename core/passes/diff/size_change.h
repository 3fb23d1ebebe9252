#pragma once

#include "core/analysis/model_facts.h"

namespace cs {

/// "314 → 71 operators, 1.2 M → 1.1 M MACs, 4 MiB → 1 MiB", with the bytes of constants and
/// results. What stayed is left out.
std::string describeSizeChange(const ModelFacts& before, const ModelFacts& after);

}  // namespace cs

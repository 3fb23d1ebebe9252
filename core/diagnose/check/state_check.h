#pragma once

#include "core/analysis/model_facts.h"

namespace cs {

/// Variables and tables that are read, although no operator of any subgraph writes them.
std::vector<Finding> findUnsetState(const ModelFacts& facts);

}  // namespace cs

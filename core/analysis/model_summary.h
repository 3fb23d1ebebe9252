#pragma once

#include "core/analysis/node_summary.h"

namespace cs {

/// What the model page and `info` show.
struct ModelSummary {
  std::vector<Property> general;
  /// Of subgraph 0.
  std::vector<OperandSummary> inputs;
  std::vector<OperandSummary> outputs;
  std::vector<Property> signatures;
  std::vector<Property> metadata;
  std::vector<Property> packedFiles;
  Cost cost;
};

ModelSummary summarizeModel(const ModelFacts& facts);
std::string formatModelSummary(const ModelFacts& facts);

}  // namespace cs

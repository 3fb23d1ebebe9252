#pragma once

#include "core/analysis/node_summary.h"

namespace cs {

/// What the model page and `info` show.
struct ModelSummary {
  std::vector<Property> general;
  /// Of the subgraph that was asked for.
  std::vector<OperandSummary> inputs;
  std::vector<OperandSummary> outputs;
  std::vector<Property> signatures;
  std::vector<Property> metadata;
  std::vector<Property> packedFiles;
  /// How many there are of each type.
  std::vector<Property> operators;
  Cost cost;
};

ModelSummary summarizeModel(const ModelFacts& facts, int32_t graph = 0);
std::string formatModelSummary(const ModelFacts& facts);

}  // namespace cs

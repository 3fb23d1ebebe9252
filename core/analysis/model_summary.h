#pragma once

#include "core/analysis/node_summary.h"

namespace cs {

struct SignatureSummary {
  std::string key;
  int32_t graph;
  std::string graphName;
  /// Each has the signature's name for it as its role.
  std::vector<OperandSummary> inputs{};
  std::vector<OperandSummary> outputs{};
};

/// What the model page and `info` show.
struct ModelSummary {
  std::vector<Property> general;
  /// Of the subgraph that was asked for.
  std::vector<OperandSummary> inputs;
  std::vector<OperandSummary> outputs;
  std::vector<SignatureSummary> signatures;
  std::vector<Property> metadata;
  std::vector<Property> packedFiles;
  /// Of the bundle that holds the model.
  std::vector<Property> sections;
  /// How many there are of each type, and in which versions.
  std::vector<Property> operators;
  Cost cost;
};

/// By operator name, over all subgraphs. Ascending.
std::map<std::string, std::vector<int32_t>> operatorVersions(const Model& model);

ModelSummary summarizeModel(const ModelFacts& facts, int32_t graph = 0);
std::string formatModelSummary(const ModelFacts& facts);

}  // namespace cs

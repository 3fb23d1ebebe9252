#pragma once

#include "core/analysis/model_facts.h"

// One description of a node, which the graph, the inspector and `info --nodes` all show.

namespace cs {

struct Property {
  std::string name;
  std::string value;
};

struct OperandSummary {
  std::string role;
  /// kNoTensor if the operand is absent or does not exist; the rest but `source` is empty then.
  TensorId tensor = kNoTensor;
  std::string name{};
  /// With -1 for unknown dimensions.
  TensorType type{};
  std::string quantization{};
  /// "constant", "graph input", "variable", "absent" or "operator 3 (CONV_2D)". Inputs only.
  std::string source{};
  NodeId producer = kNoNode;
};

struct NodeSummary {
  /// "circle.CONV_2D".
  std::string title;
  Category category = Category::Other;
  int32_t version = 1;
  std::vector<OperandSummary> inputs{};
  std::vector<OperandSummary> outputs{};
  /// Built-in options, then those in FlexBuffers.
  std::vector<Property> options{};
  /// The names of the original operators whose work this one does.
  std::vector<std::string> origins{};
  /// Why it is invalid; empty if it is complete.
  std::string problem{};
  std::vector<std::string> warnings{};
  Cost cost{};

  /// "complete" or "invalid: " and the reason.
  std::string state() const { return problem.empty() ? "complete" : "invalid: " + problem; }
};

NodeSummary summarizeNode(const ModelFacts& facts, NodeRef node);
OperandSummary summarizeTensor(const ModelFacts& facts, TensorRef tensor, std::string role);
std::string formatSummary(const NodeSummary& summary);

/// "scale 0.5, zero point 3, range [-65.5, 62]"; empty if the tensor is not quantized.
std::string describeQuantization(const TensorType& type);
/// The real numbers that one channel's stored values can stand for.
std::string describeRealRange(const TensorType& type, int64_t channel);
/// How a constant is stored, where it is not plainly: sparse or compressed.
std::string describeStorage(const Tensor& tensor);

}  // namespace cs

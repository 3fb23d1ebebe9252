#pragma once

#include "core/ir/options.h"
#include "core/ir/tensor.h"

namespace cs {

/// An index into Graph::nodes.
using NodeId = int32_t;
constexpr NodeId kNoNode = -1;

/// Stands for an operator code that the file fails to define.
constexpr Op kMissingOp = static_cast<Op>(INT32_MIN);

/// An operator. In a damaged file, its tensor ids can be anything.
struct Node {
  Op code = Op::Add;
  std::string customCode{};
  int32_t version = 1;
  std::vector<TensorId> inputs{};
  std::vector<TensorId> outputs{};
  Options options{};
  std::string customOptions{};
  /// Keys of Model::sources, ascending: the operators of the original file that this one does the
  /// work of.
  std::vector<uint32_t> origins{};

  std::vector<TensorId> intermediates{};
  std::vector<uint8_t> mutatingInputs{};
  int8_t customOptionsFormat = 0;
  int32_t debugMetadata = -1;
  /// The part of the file that a DISPATCH_OP's options point at. Operators may share it.
  std::shared_ptr<const Buffer> bytecode{};

  /// kNoTensor for an optional operand that is left out.
  TensorId input(size_t index) const { return index < inputs.size() ? inputs[index] : kNoTensor; }
  TensorId output(size_t index = 0) const {
    return index < outputs.size() ? outputs[index] : kNoTensor;
  }
  bool isCustom(std::string_view name) const { return code == Op::Custom && customCode == name; }
};

/// "CONV_2D", "CUSTOM:MatMul" or "UNKNOWN:250".
std::string operatorName(Op code, std::string_view customCode = {});
inline std::string operatorName(const Node& node) {
  return operatorName(node.code, node.customCode);
}

/// What people call it: that, or for a composite its own name, such as "odml.rms_norm".
std::string shownName(const Node& node);

struct SubgraphCall {
  /// "body", "then".
  std::string role;
  int64_t graph;
};

/// The subgraphs that the node's options name.
std::vector<SubgraphCall> subgraphsOf(const Node& node);

}  // namespace cs

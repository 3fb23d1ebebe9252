#pragma once

#include "core/passes/edit_log.h"
#include "core/passes/operator_text.h"

// Edits that a user makes one at a time. They take text as it was typed. Each infers the types
// again, and throws if the text makes no sense or an operator would become invalid.

namespace cs {

PassResult renameTensor(const Model& model, TensorRef tensor, const std::string& name);
PassResult setOptions(const Model& model, NodeRef node, const OptionTexts& texts);
/// One number each, or a list with one for each channel. Its stored elements stay; its
/// same-scale neighbours and the biases that depend on it follow.
PassResult setQuantization(const Model& model, TensorRef tensor, const std::string& scales,
                           const std::string& zeroPoints);
/// "1,224,224,3". Every dimension becomes fixed.
PassResult setInputShape(const Model& model, TensorRef input, const std::string& shape);
PassResult markAsOutput(const Model& model, TensorRef tensor);
/// Its readers get its first computed operand.
PassResult bypass(const Model& model, NodeRef node);

/// An operator as it was typed.
struct OperatorText {
  std::string opcode;
  /// Each a tensor's name, a number or a list in brackets; empty for an absent one.
  std::vector<std::string> operands{};
  OptionTexts options{};
};

/// The tensor is its first operand, and its readers get the new result.
PassResult insertAfter(const Model& model, TensorRef tensor, const OperatorText& text);
/// Without operands, it has those of the old one.
PassResult replaceOperator(const Model& model, NodeRef node, const OperatorText& text);
/// By index, each as in OperatorText.
PassResult rewire(const Model& model, NodeRef node, const std::map<size_t, std::string>& operands);
/// With all that follows from them. If an output goes, what they read becomes the outputs.
PassResult deleteOperators(const Model& model, int32_t graph, const std::vector<NodeId>& nodes);

}  // namespace cs

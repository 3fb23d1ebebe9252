#pragma once

#include <map>

#include "core/passes/edit_log.h"

// Edits that a user makes one at a time. They take text as it was typed. Each infers the types
// again, and throws if the text makes no sense or an operator would become invalid.

namespace cs {

PassResult renameTensor(const Model& model, TensorRef tensor, const std::string& name);
/// By the field's name in the schema, each as Options::text writes it.
PassResult setOptions(const Model& model, NodeRef node,
                      const std::map<std::string, std::string>& texts);
/// One number each, or a list with one for each channel. Its stored elements stay; its
/// same-scale neighbours and the biases that depend on it follow.
PassResult setQuantization(const Model& model, TensorRef tensor, const std::string& scales,
                           const std::string& zeroPoints);
/// "1,224,224,3". Every dimension becomes fixed.
PassResult setInputShape(const Model& model, TensorRef input, const std::string& shape);
PassResult markAsOutput(const Model& model, TensorRef tensor);
/// Its readers get its first computed operand.
PassResult bypass(const Model& model, NodeRef node);

/// With commas or spaces between them.
std::vector<float> parseReals(std::string_view text);

}  // namespace cs

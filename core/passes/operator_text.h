#pragma once

#include <map>

#include "core/ir/node.h"

// Operators, their options and lists of numbers, from text as a user types it.

namespace cs {

/// By the field's name in the schema, each as Options::text writes it.
using OptionTexts = std::map<std::string, std::string>;

/// With the custom code, for "CONV_2D" or "CUSTOM:Name". Throws if it is neither.
std::pair<Op, std::string_view> findOpcode(std::string_view name);
/// Without operands. Its options are the schema's defaults, but strides and the like are 1.
Node operatorNamed(std::string_view name);
/// Throws if the operator has no such option, or a text is not of its kind.
void setOptionTexts(Node& node, const OptionTexts& texts);

/// One zero point serves all scales. Throws if they do not fit each other or the element type.
QuantizationPtr checkedQuantization(Quantization quantization, DType dtype);

/// With commas or spaces between them, and in brackets or not.
std::vector<float> parseReals(std::string_view text);
Ints parseIntegers(std::string_view text);

}  // namespace cs

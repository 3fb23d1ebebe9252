#pragma once

#include "core/ir/node.h"
#include "core/ir/value.h"

namespace cs {

constexpr std::string_view kCustomAttention = "odml.scaled_dot_product_attention";

/// What that operator weighs its values by, as [batch, heads, queries, keys]. The operands are
/// float32, and have passed its shape rule.
Value attentionScores(const Node& node, const Value& query, const Value& key, const Value& mask);

}  // namespace cs

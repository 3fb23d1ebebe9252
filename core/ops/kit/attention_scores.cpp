#include "core/ops/kit/attention_scores.h"

#include <cmath>
#include <numeric>

#include "core/compute/float_vectors.h"
#include "core/format/custom_options.h"
#include "core/ops/kit/broadcast.h"

namespace cs {

Value attentionScores(const Node& node, const Value& query, const Value& key, const Value& mask) {
  const int64_t queries = query.shape()[1];
  const int64_t heads = query.shape()[2];
  const int64_t depth = query.shape()[3];
  const int64_t keys = key.shape()[1];
  const int64_t keyHeads = key.shape()[2];
  const double stated = CustomOptions(node.customOptions).number("scale", 0);
  const auto scale = static_cast<float>(stated > 0 ? stated : 1 / std::sqrt(depth));
  Value scores = Value::allocate({DType::Float32, {query.shape()[0], heads, queries, keys}});
  const auto maskSteps = broadcastStrides(mask.shape(), scores.shape());
  std::vector<float> matches(keys);
  for (int64_t row = 0; row * keys < scores.count(); ++row) {
    const int64_t batch = row / queries / heads;
    const int64_t head = row / queries % heads;
    const int64_t at = row % queries;
    const float* asked = &query.as<float>()[((batch * queries + at) * heads + head) * depth];
    const float* offered =
        &key.as<float>()[(batch * keys * keyHeads + head / (heads / keyHeads)) * depth];
    const float* added =
        &mask.as<float>()[batch * maskSteps[0] + head * maskSteps[1] + at * maskSteps[2]];
    for (int64_t i = 0; i < keys; ++i) {
      matches[i] =
          scale * std::inner_product(asked, asked + depth, offered + i * keyHeads * depth, 0.0F) +
          added[i * maskSteps[3]];
    }
    softmax(matches, 1, &scores.writable<float>()[row * keys]);
  }
  return scores;
}

}  // namespace cs

// The custom operators that LiteRT registers for language models.

#include <bit>

#include "core/ops/kit/attention_scores.h"
#include "core/ops/kit/broadcast.h"
#include "core/ops/kit/movement.h"
#include "core/ops/kit/signal_kit.h"
#include "core/ops/resource_state.h"

namespace cs::ops {
namespace {

Types inferHadamard(const OpView& op) {
  const int64_t size = optionIn(op, "hadamard_size", 1);
  require(std::has_single_bit(static_cast<uint64_t>(size)),
          "hadamard_size {} is not a power of two", size);
  op.check(op.withRankAtLeast(0, 1).dim(-1) % size == 0, 0,
           "has rows that are not whole runs of {}", size);
  return sameAsInput(op);
}

Kernel prepareHadamard(const OpView& op) {
  return [size = optionIn(op, "hadamard_size", 1)](Call& call) {
    const std::span<float> out = call.out<float>();
    std::ranges::copy(call.in<float>(), out.begin());
    for (int64_t half = 1; half < size; half *= 2) {
      for (int64_t first = 0; first < std::ssize(out); first += 2 * half) {
        for (int64_t i = first; i < first + half; ++i)
          out[i + half] = std::exchange(out[i], out[i] + out[i + half]) - out[i + half];
      }
    }
    const auto factor = static_cast<float>(1 / std::sqrt(size));
    for (float& each : out) each *= factor;
  };
}

/// The query, the key and the value are [batch, tokens, heads, depth].
Types inferAttention(const OpView& op) {
  const TensorType& query = op.withRank(0, 4);
  const TensorType& key = op.withRank(1, 4);
  op.check(key.dim(0) == query.dim(0) && key.dim(3) == query.dim(3) && key.count() > 0 &&
               query.dim(2) % key.dim(2) == 0,
           1, "does not go with a query of shape {}", formatShape(query.shape));
  op.withShape(2, key.shape);
  const Shape scores{query.dim(0), query.dim(2), query.dim(1), key.dim(1)};
  op.check(broadcastShapes(op.withRank(3, 4).shape, scores) == scores, 3,
           "does not cover scores of shape {}", formatShape(scores));
  return {query};
}

Kernel prepareAttention(const OpView& op) {
  return [node = op.node()](Call& call) {
    const Value scores = attentionScores(node, call.input(0), call.input(1), call.input(3));
    const int64_t heads = scores.shape()[1];
    const int64_t queries = scores.shape()[2];
    const int64_t keys = scores.shape()[3];
    const int64_t valueHeads = call.input(2).shape()[2];
    const int64_t depth = call.input(2).shape()[3];
    std::ranges::fill(call.out<float>(), 0);
    for (int64_t row = 0; row * keys < scores.count(); ++row) {
      const int64_t batch = row / queries / heads;
      const int64_t head = row / queries % heads;
      float* sum = &call.out<float>()[((batch * queries + row % queries) * heads + head) * depth];
      const float* value =
          &call.in<float>(2)[(batch * keys * valueHeads + head / (heads / valueHeads)) * depth];
      for (const float score : scores.as<float>().subspan(row * keys, keys)) {
        for (int64_t i = 0; i < depth; ++i) sum[i] += score * value[i];
        value += valueHeads * depth;
      }
    }
  };
}

/// The operands from `positions` on: those, and a key and a value for each.
const TensorType& checkEntries(const OpView& op, int positions) {
  const TensorType& key = op.withRank(positions + 1, 4);
  op.check(key.dim(0) == 1, positions + 1, "has a batch of {}, and not of 1", key.dim(0));
  op.withType(positions + 1, DType::Float32);
  op.withType(positions + 2, DType::Float32);
  op.withShape(positions + 2, key.shape);
  op.withIntegers(positions);
  op.withShape(positions, {key.dim(1)});
  return key;
}

/// Entry i goes to place `places[i]` of a cache of that length.
void writeEntries(const Value& entries, const Ints& places, int64_t length, float* cache) {
  const int64_t size = entries.shape()[2] * entries.shape()[3];
  for (size_t i = 0; i < places.size(); ++i) {
    std::copy_n(entries.as<float>().data() + i * size, size,
                cache + checkedIndex(places[i], length, "positions") * size);
  }
}

Types inferExternalCache(const OpView& op) {
  const TensorType& key = checkEntries(op, 2);
  for (const int cache : {0, 1}) {
    op.withType(cache, DType::Float32);
    op.withShape(cache, {1, op.withRank(0, 4).dim(1), key.dim(2), key.dim(3)});
  }
  return {op.input(0), op.input(1)};
}

Kernel prepareExternalCache(const OpView&) {
  return [](Call& call) {
    // Padding begins where the positions go back.
    Ints places = integersOf(call.input(2));
    places.erase(std::ranges::is_sorted_until(places), places.end());
    for (const int cache : {0, 1}) {
      std::ranges::copy(call.in<float>(cache), call.out<float>(cache).begin());
      writeEntries(call.input(3 + cache), places, call.input(cache).shape()[1],
                   call.out<float>(cache).data());
    }
  };
}

Types inferOwnCache(const OpView& op) {
  constexpr int64_t kUsualLength = 2048;
  TensorType cache = checkEntries(op, 0);
  const int64_t stated = op.customOptions().integer("kv_cache_max", 0);
  cache.shape[1] = stated > 0 ? stated : kUsualLength;
  return {cache, cache};
}

Kernel prepareOwnCache(const OpView& op) {
  // A layer has one cache for all signatures, so it belongs to no subgraph.
  const TensorRef owner{-1, static_cast<TensorId>(op.customOptions().integer("layer_index", 0))};
  return [owner, both = op.output().withShape(joinShapes({2}, op.output().shape))](Call& call) {
    const auto found = call.resources().memories.find(owner);
    const bool goesOn =
        found != call.resources().memories.end() && found->second.shape() == both.shape;
    Value caches = goesOn ? found->second.clone() : Value::zeros(both);
    Ints places = integersOf(call.input(0));
    for (size_t i = 1; i < places.size(); ++i)
      places[i] = checkedIndex(places[i - 1], both.dim(2), "positions") + 1;
    for (const int cache : {0, 1}) {
      writeEntries(call.input(1 + cache), places, both.dim(2),
                   caches.writable<float>().data() + cache * caches.count() / 2);
    }
    for (const int cache : {0, 1}) call.setOutput(cache, caches.entry(cache));
    call.setMemory({owner, caches});
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::Custom,
     .customCode = "aeq.hadamard_rotation",
     .category = Category::Matrix,
     .infer = inferHadamard,
     .prepare = inFloat<prepareHadamard>},
    {.code = Op::Custom,
     .customCode = kCustomAttention,
     .category = Category::Matrix,
     .inputs = "query key value mask",
     .infer = inferAttention,
     .prepare = inFloat<prepareAttention>,
     .macs = [](const OpView& op) { return 2 * op.input(0).count() * op.input(1).dim(1); }},
    {.code = Op::Custom,
     .customCode = "odml.update_external_kv_cache",
     .category = Category::Indexing,
     .inputs = "k_cache v_cache #positions key value",
     .outputs = "k_cache v_cache",
     .infer = inferExternalCache,
     .prepare = prepareExternalCache},
    {.code = Op::Custom,
     .customCode = "odml.update_kv_cache",
     .category = Category::Indexing,
     .inputs = "#positions key value",
     .outputs = "k_cache v_cache",
     .traits = Trait::HasState,
     .infer = inferOwnCache,
     .prepare = prepareOwnCache},
};

}  // namespace

Family languageModels() { return kOperators; }

}  // namespace cs::ops

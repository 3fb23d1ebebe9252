#include "tests/support/language_models.h"

#include <flatbuffers/flexbuffers.h>
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "core/ir/buffer.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "tests/support/model_builder.h"

namespace cs::test {
namespace {

using Weights = DecoderPlan::Weights;
using Caching = DecoderPlan::Caching;

constexpr int32_t kBlock = 32;

/// Any code but the lowest, which has no opposite.
BufferPtr randomCodes(int64_t bytes, DType dtype, uint64_t seed) {
  std::shared_ptr<std::byte> data = allocateBytes(bytes);
  std::mt19937_64 random(seed);
  for (int64_t at = 0; at < bytes; at += 8) {
    uint64_t word = random();
    const uint64_t lowBits = dtype == DType::Int4 ? 0x7777777777777777 : 0x7F7F7F7F7F7F7F7F;
    word &= lowBits | ((word & lowBits) + lowBits);
    std::memcpy(data.get() + at, &word, std::min<int64_t>(8, bytes - at));
  }
  return std::make_shared<Buffer>(Bytes(std::move(data), bytes));
}

std::string flexMap(const std::map<std::string, int64_t>& entries) {
  flexbuffers::Builder builder;
  builder.Map([&] {
    for (const auto& [key, number] : entries) builder.Int(key.c_str(), number);
  });
  builder.Finish();
  return {builder.GetBuffer().begin(), builder.GetBuffer().end()};
}

class DecoderBuilder {
 public:
  explicit DecoderBuilder(const DecoderPlan& plan) : plan_(plan), depth_(plan.width / plan.heads) {}

  Model build() && {
    for (const int64_t count : plan_.prefills)
      addSignature(fmt::format("prefill_{}", count), count);
    addSignature("decode", 1);
    return std::move(b_.model());
  }

 private:
  TensorId input(const std::string& name, TensorType type) {
    signature_.inputs.push_back({name, b_.input(std::move(type))});
    return signature_.inputs.back().tensor;
  }
  void output(const std::string& name, TensorId id) {
    signature_.outputs.push_back({name, id});
    b_.output(id);
  }
  TensorId reshape(TensorId x, const Shape& shape) {
    return b_.op(Op::Reshape, {x, b_.constant(list(shape))});
  }
  TensorId swapHeads(TensorId x) {
    return b_.op(Op::Transpose, {x, b_.constant(list({0, 2, 1, 3}))});
  }

  /// The codes, and for blocks their scales.
  std::vector<Tensor> makeMatrix(const Shape& shape, Weights form) const {
    const float size = 1.7F / std::sqrt(static_cast<float>(shape[1]));
    const uint64_t seed = matrices_.size() + 1;
    if (form == Weights::Float) {
      Value reals = noise(f32(shape), seed);
      for (float& each : reals.writable<float>()) each *= size;
      return {makeConstant({}, reals)};
    }
    const DType dtype = form == Weights::Int8 ? DType::Int8 : DType::Int4;
    const int64_t count = elementCount(shape);
    std::vector<float> scales(form == Weights::Blocks ? count / kBlock : shape[0]);
    for (size_t i = 0; i < scales.size(); ++i)
      scales[i] =
          size * static_cast<float>(6 + i % 5) / 8 / static_cast<float>(rangeOf(dtype).highest);
    Tensor codes{.type = {dtype, shape},
                 .data = randomCodes(storedSize(dtype, count), dtype, seed)};
    if (form == Weights::Blocks)
      return {codes, makeConstant(
                         {}, cast(floats({shape[0], shape[1] / kBlock}, scales), DType::Float16))};
    codes.type.quantization = std::make_shared<Quantization>(Quantization{scales, Ints(shape[0])});
    return {codes};
  }

  TensorId matrix(const std::string& name, const Shape& shape, Weights form) {
    if (!matrices_.contains(name)) matrices_.emplace(name, makeMatrix(shape, form));
    std::vector<Tensor>& tensors = b_.graph().tensors;
    const auto id = static_cast<TensorId>(tensors.size());
    tensors.insert(tensors.end(), matrices_[name].begin(), matrices_[name].end());
    tensors[id].name = name + "/weights";
    if (form == Weights::Blocks) {
      tensors[id].type.quantization = std::make_shared<Quantization>(
          Quantization{.details = BlockQuantization{.scales = id + 1, .blockSize = kBlock}});
    }
    return id;
  }

  TensorId dense(TensorId x, const std::string& name, int64_t units) {
    const TensorType type = b_.graph().tensors[x].type;
    const TensorId result = b_.op(
        Op::FullyConnected, {x, matrix(name, {units, type.dim(-1)}, plan_.weights), kNoTensor},
        Options::of(FullyConnectedOptions{.keepNumDims = true, .asymmetricQuantizeInputs = true}),
        f32({1, type.dim(1), units}), name);
    b_.graph().nodes.back().version = 12;
    return result;
  }

  TensorId norm(TensorId x) {
    const TensorId mean = b_.op(Op::Mean, {b_.op(Op::Mul, {x, x}), b_.constant(list({2}))},
                                Options::of(ReducerOptions{.keepDims = true}));
    return b_.op(Op::Mul, {x, b_.op(Op::Rsqrt,
                                    {b_.op(Op::Add, {mean, b_.constant(floats({1}, {1e-6F}))})})});
  }

  std::vector<TensorId> custom(const std::string& code, std::vector<TensorId> inputs,
                               const std::vector<TensorType>& results, const std::string& options) {
    Node node{.code = Op::Custom,
              .customCode = code,
              .inputs = std::move(inputs),
              .customOptions = options};
    for (const TensorType& type : results) node.outputs.push_back(b_.tensor(type));
    b_.add(node);
    return node.outputs;
  }

  std::vector<TensorId> remember(int64_t layer, TensorId key, TensorId value) {
    const TensorType type = f32({1, plan_.cache, plan_.keyHeads, depth_});
    if (plan_.caching == Caching::Hidden) {
      return custom("odml.update_kv_cache", {positions_, key, value}, {type, type},
                    flexMap({{"kv_cache_max", plan_.cache}, {"layer_index", layer}}));
    }
    const std::string names[] = {fmt::format("kv_cache_k_{}", layer),
                                 fmt::format("kv_cache_v_{}", layer)};
    std::vector<TensorId> caches{input(names[0], type), input(names[1], type)};
    if (plan_.caching == Caching::Custom) {
      caches = custom("odml.update_external_kv_cache",
                      {caches[0], caches[1], positions_, key, value}, {type, type}, {});
    } else {
      const TensorId zero = b_.constant(list({0}));
      const TensorId first = b_.op(Op::Slice, {positions_, zero, b_.constant(list({1}))});
      const TensorId start =
          b_.op(Op::Concatenation, {zero, first, zero, zero}, Options::of(ConcatenationOptions{}));
      caches = {b_.op(Op::DynamicUpdateSlice, {caches[0], key, start}),
                b_.op(Op::DynamicUpdateSlice, {caches[1], value, start})};
    }
    output(names[1], caches[1]);
    output(names[0], caches[0]);
    return caches;
  }

  TensorId attend(TensorId query, const std::vector<TensorId>& caches, int64_t count) {
    if (plan_.caching != Caching::Builtin) {
      return custom("odml.scaled_dot_product_attention", {query, caches[0], caches[1], mask_},
                    {b_.graph().tensors[query].type}, flexMap({}))[0];
    }
    // The heads that share a key are rows of one matrix.
    const int64_t rows = plan_.heads / plan_.keyHeads * count;
    TensorId x = b_.op(
        Op::Mul, {query, b_.constant(floats({1}, {1 / std::sqrt(static_cast<float>(depth_))}))});
    x = b_.op(Op::BatchMatmul,
              {reshape(swapHeads(x), {1, plan_.keyHeads, rows, depth_}), swapHeads(caches[0])},
              Options::of(BatchMatMulOptions{.adjY = true}));
    x = b_.op(Op::Add, {reshape(x, {1, plan_.heads, count, plan_.cache}), mask_});
    x = b_.op(Op::Softmax, {x}, Options::of(SoftmaxOptions{.beta = 1}));
    x = b_.op(Op::BatchMatmul,
              {reshape(x, {1, plan_.keyHeads, rows, plan_.cache}), swapHeads(caches[1])},
              Options::of(BatchMatMulOptions{}));
    return swapHeads(reshape(x, {1, plan_.heads, count, depth_}));
  }

  TensorId addLayer(TensorId x, int64_t layer, int64_t count) {
    const std::string scope = fmt::format("layer_{}/", layer);
    TensorId y = norm(x);
    const auto project = [&](const char* name, int64_t heads) {
      return reshape(dense(y, scope + name, heads * depth_), {1, count, heads, depth_});
    };
    const TensorId query = project("query", plan_.heads);
    const TensorId key = project("key", plan_.keyHeads);
    const TensorId value = project("value", plan_.keyHeads);
    y = reshape(attend(query, remember(layer, key, value), count), {1, count, plan_.width});
    x = b_.op(Op::Add, {x, dense(y, scope + "out", plan_.width)});
    y = norm(x);
    const TensorId gate = dense(y, scope + "gate", plan_.hidden);
    const TensorId up = dense(y, scope + "up", plan_.hidden);
    y = b_.op(Op::Mul, {b_.op(Op::Mul, {gate, b_.op(Op::Logistic, {gate})}), up});
    return b_.op(Op::Add, {x, dense(y, scope + "down", plan_.width)});
  }

  void addSignature(const std::string& key, int64_t count) {
    signature_ = {key, b_.model().signatures.empty() ? 0 : b_.addGraph(key)};
    mask_ = input("mask", f32({1, 1, count, plan_.cache}));
    positions_ = input("input_pos",
                       {plan_.caching == Caching::Hidden ? DType::Int64 : DType::Int32, {count}});
    const TensorId tokens = reshape(input("tokens", {DType::Int32, {1, count}}), {count});
    const TensorId table = matrix("embedding", {plan_.vocabulary, plan_.width},
                                  plan_.weights == Weights::Float ? Weights::Float : Weights::Int8);
    TensorId x =
        b_.op(Op::EmbeddingLookup, {tokens, table}, {}, f32({count, plan_.width}), "embedding");
    x = reshape(x, {1, count, plan_.width});
    for (int64_t layer = 0; layer < plan_.layers; ++layer) x = addLayer(x, layer, count);
    if (count == 1) output("logits", dense(norm(x), "head", plan_.vocabulary));
    // A graph must give something.
    if (signature_.outputs.empty()) output("hidden", x);
    b_.model().signatures.push_back(signature_);
  }

  const DecoderPlan& plan_;
  int64_t depth_;
  ModelBuilder b_;
  std::map<std::string, std::vector<Tensor>> matrices_;
  Signature signature_;
  TensorId mask_ = kNoTensor;
  TensorId positions_ = kNoTensor;
};

}  // namespace

Model decoderModel(const DecoderPlan& plan) { return DecoderBuilder(plan).build(); }

}  // namespace cs::test

#include <numeric>

#include "core/ops/kit/broadcast.h"
#include "core/ops/linear/weight_matrix.h"

namespace cs::ops {
namespace {

/// The GPT-NeoX rotation, which pairs element i with the one half a row further.
void rotate(std::span<float> row, const float* sines, const float* cosines) {
  const size_t half = row.size() / 2;
  for (size_t i = 0, j = half; i < half; ++i, ++j) {
    const float first = row[i];
    row[i] = first * cosines[i] - row[j] * sines[i];
    row[j] = row[j] * cosines[j] + first * sines[j];
  }
}

Types inferRope(const OpView& op) {
  const TensorType& input = op.withRankAtLeast(0, 1);
  op.check(input.dim(-1) % 2 == 0, 0, "has rows of odd length {}", input.dim(-1));
  for (const int table : {1, 2}) {
    op.check(op.withRankAtLeast(table, 1).dim(-1) == input.dim(-1) &&
                 broadcastShapes(input.shape, op.input(table).shape) == input.shape,
             table, "does not cover the input's rows");
  }
  return {input};
}

Kernel prepareRope(const OpView& op) {
  require(op.options<RoPEOptions>().mode == RoPEMode::GptNeox,
          "only the mode GPT_NEOX has a kernel");
  const Shape& shape = op.input().shape;
  const auto rowsOf = [&](int table) {
    return offsetsOf(subShape(shape, 0, std::ssize(shape) - 1),
                     {0, broadcastStrides(op.input(table).shape, shape)});
  };
  return [sines = rowsOf(1), cosines = rowsOf(2), depth = shape.back()](Call& call) {
    const std::span<float> out = call.out<float>();
    std::ranges::copy(call.in<float>(), out.begin());
    for (size_t row = 0; row < sines.size(); ++row) {
      rotate(out.subspan(row * depth, depth), &call.in<float>(1)[sines[row]],
             &call.in<float>(2)[cosines[row]]);
    }
  };
}

enum Operand : uint8_t {
  kQuery = 1,
  kKey,
  kValue,
  kOutput,
  kCos,
  kSin,
  kMask,
  kKeyCache,
  kValueCache,
  kPosition
};

/// One decoding step of a Llama attention block.
struct Attention {
  explicit Attention(const OpView& op) : width(op.withRankAtLeast(0, 1).dim(-1)) {
    op.checkCount(0, width);
    for (const int weights : {kQuery, kKey, kValue, kOutput}) op.withShape(weights, {width, width});
    const Shape& cache = op.withRank(kKeyCache, 4).shape;
    op.withShape(kValueCache, cache);
    depth = cache[3];
    op.check(cache[0] == 1 && depth > 0 && depth % 2 == 0 &&
                 (cache[1] * depth == width || cache[2] * depth == width),
             kKeyCache, "does not hold heads that add up to a width of {}", width);
    // Nothing in the file says whether heads or positions come first.
    const bool headsFirst = cache[2] * depth != width;
    length = cache[headsFirst ? 2 : 1];
    headStride = headsFirst ? length * depth : depth;
    positionStride = headsFirst ? depth : width;
    op.checkCount(kCos, depth);
    op.checkCount(kSin, depth);
    op.checkCount(kMask, length);
    op.withIntegers(kPosition);
    op.checkCount(kPosition, 1);
  }

  /// Adds the values, weighted by how well their keys match the query, to `result`.
  void attend(const float* query, const float* keys, const float* values, const float* mask,
              float* result) const {
    std::vector<float> weights(length);
    for (int64_t i = 0; i < length; ++i) {
      const float match = std::inner_product(query, query + depth, keys + i * positionStride, 0.0F);
      weights[i] = match / std::sqrt(static_cast<float>(depth)) + mask[i];
    }
    const float largest = std::ranges::max(weights);
    float sum = 0;
    for (float& weight : weights) sum += weight = std::exp(weight - largest);
    for (int64_t i = 0; i < length; ++i) {
      for (int64_t k = 0; k < depth; ++k)
        result[k] += weights[i] / sum * values[i * positionStride + k];
    }
  }

  int64_t width;
  int64_t depth;
  int64_t length;
  int64_t headStride;
  int64_t positionStride;
};

Types inferAttention(const OpView& op) {
  [[maybe_unused]] const Attention checked(op);
  return sameAsInput(op);
}

Kernel prepareAttention(const OpView& op) {
  if (op.input().dtype != DType::Float32) return throughFloat(op);
  return [a = Attention(op), matrices = WeightMatrices(op)](Call& call) mutable {
    const int64_t position = integersOf(call.input(kPosition))[0];
    require(position >= 0 && position < a.length, "position {} is outside caches of length {}",
            position, a.length);
    const auto project = [&](int weights, std::span<const float> x) {
      std::vector<float> result(a.width);
      matrices.accumulate(call, weights, x, result);
      return result;
    };
    std::vector<float> query = project(kQuery, call.in<float>());
    std::vector<float> key = project(kKey, call.in<float>());
    const std::vector<float> value = project(kValue, call.in<float>());
    Value keys = call.input(kKeyCache).clone();
    Value values = call.input(kValueCache).clone();
    std::vector<float> joined(a.width);
    for (int64_t at = 0; at < a.width; at += a.depth) {
      for (std::vector<float>* rotated : {&query, &key}) {
        rotate(std::span(*rotated).subspan(at, a.depth), call.in<float>(kSin).data(),
               call.in<float>(kCos).data());
      }
      float* headKeys = &keys.writable<float>()[at / a.depth * a.headStride];
      float* headValues = &values.writable<float>()[at / a.depth * a.headStride];
      std::copy_n(&key[at], a.depth, headKeys + position * a.positionStride);
      std::copy_n(&value[at], a.depth, headValues + position * a.positionStride);
      a.attend(&query[at], headKeys, headValues, call.in<float>(kMask).data(), &joined[at]);
    }
    std::ranges::copy(project(kOutput, joined), call.out<float>().begin());
    call.update(kKeyCache, keys);
    call.update(kValueCache, values);
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::Rope,
     .category = Category::Matrix,
     .inputs = "input sin cos",
     .infer = inferRope,
     .prepare = inFloat<prepareRope>},
    {.code = Op::Attention,
     .category = Category::Matrix,
     .inputs = "input *wq *wk *wv *wo cos sin mask k_cache v_cache #position",
     .traits = Trait::HasState,
     .infer = inferAttention,
     .prepare = prepareAttention,
     .macs =
         [](const OpView& op) {
           return 4 * op.input(kQuery).count() + 2 * op.input(kKeyCache).count();
         }},
};

}  // namespace

Family attention() { return kOperators; }

}  // namespace cs::ops

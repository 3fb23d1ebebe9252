#include "core/ops/weight_matrix.h"

#include "core/compute/quantized_vectors.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

template <class T>
std::span<const SumOf<T>> product(auto& packed, const Value& weights, auto toLanes,
                                  std::span<const T> x, std::vector<SumOf<T>>& sums) {
  const int64_t rows = weights.shape()[0];
  const int64_t depth = weights.shape()[1];
  if (!packed.weights || packed.source.data() != weights.bytes().data()) {
    const Value lanes = toLanes(weights);
    packed.weights.emplace(lanes.as<T>().data(), WeightLayout{rows, depth, {0}, depth});
    packed.source = weights.bytes();
  }
  constexpr int64_t kOrigin[] = {0};
  sums.resize(rows + kColumnAlignment);
  multiply<T>({x.data(), kOrigin, kOrigin}, *packed.weights, 0, rows, sums.data(), 0);
  return std::span(sums).first(rows);
}

}  // namespace

WeightMatrices::WeightMatrices(const OpView& op)
    : quantizesInputs_(op.followsTflite()),
      isAsymmetric_(op.node().options.integer("asymmetric_quantize_inputs") != 0) {}

void WeightMatrices::accumulate(const Call& call, int operand, std::span<const float> x,
                                std::span<float> sums) {
  if (!call.has(operand)) return;
  const Value& weights = call.input(operand);
  const TensorType& type = weights.type();
  if (type.rank() == 1) {
    for (int64_t i = 0; i < std::ssize(sums); ++i)
      sums[i] += static_cast<float>(realAt(weights, i)) * x[i];
  } else if (quantizesInputs_ && type.isQuantized() && !type.isPerChannel() &&
             memoryType(type.dtype) == DType::Int8) {
    std::vector<int16_t> steps(x.size());
    const float scale = quantizeByOwnRange(x, isAsymmetric_, steps.data()) * type.scale();
    std::ranges::transform(
        sums, multiply(call, operand, steps), sums.begin(),
        [=](float sum, int32_t dot) { return sum + static_cast<float>(dot) * scale; });
  } else {
    std::ranges::transform(sums, product<float>(real_[operand], weights, dequantize, x, realSums_),
                           sums.begin(), std::plus());
  }
}

std::span<const int32_t> WeightMatrices::multiply(const Call& call, int operand,
                                                  std::span<const int16_t> x) {
  const auto toLanes = [](const Value& weights) { return cast(weights, DType::Int16); };
  return product<int16_t>(integer_[operand], call.input(operand), toLanes, x, integerSums_);
}

std::vector<float> realsOf(const Call& call, int operand, int64_t count) {
  if (!call.has(operand)) return std::vector<float>(count);
  const Value reals = dequantize(call.input(operand));
  return {reals.as<float>().begin(), reals.as<float>().end()};
}

}  // namespace cs

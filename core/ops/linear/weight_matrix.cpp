#include "core/ops/linear/weight_matrix.h"

#include "core/compute/products.h"
#include "core/compute/quantized_vectors.h"
#include "core/ir/convert.h"
#include "core/ops/kit/float_path.h"

namespace cs {
namespace {

constexpr int64_t kOrigin[] = {0};
constexpr Tap kOnlyTap[] = {{}};

void multiplyVector(WeightMatrices::Packed& packed, const Value& weights,
                    Value (*toLanes)(const Value&), Patches x, Destination sums) {
  const int64_t rows = weights.shape()[0];
  const int64_t depth = weights.shape()[1];
  if (!packed.weights || packed.source.data() != weights.bytes().data()) {
    packed.weights.emplace(toLanes(weights), WeightLayout{rows, depth, {0}, depth});
    packed.source = weights.bytes();
  }
  Lookahead none;
  multiply(x, *packed.weights, 0, rows, sums, none);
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
  } else if (quantizesInputs_ && hasOneScale(type) && memoryType(type.dtype) == DType::Int8) {
    std::vector<std::byte> stored(x.size());
    std::vector<int16_t> steps(x.size());
    const Encoding encoding = quantizeByOwnRange(x, isAsymmetric_, stored.data());
    widen(stored.data(), DType::Int8, encoding.zeroPoint, steps);
    const float scale = encoding.scale * type.scale();
    std::ranges::transform(
        sums, multiply(call, operand, steps), sums.begin(),
        [=](float sum, int32_t dot) { return sum + static_cast<float>(dot) * scale; });
  } else {
    multiplyVector(packed_[operand], weights, dequantize,
                   {DType::Float32, std::as_bytes(x).data(), kOrigin, kOnlyTap},
                   {std::as_writable_bytes(sums).data(), kOrigin, sums.data()});
  }
}

std::span<const int32_t> WeightMatrices::multiply(const Call& call, int operand,
                                                  std::span<const int16_t> x) {
  const auto toLanes = [](const Value& weights) { return cast(weights, DType::Int16); };
  paddedInput_.resize(x.size() + kPatchOverrun);
  std::ranges::copy(x, paddedInput_.begin());
  integerSums_.resize(call.input(operand).shape()[0]);
  multiplyVector(
      packed_[operand], call.input(operand), toLanes,
      {DType::Int16, reinterpret_cast<std::byte*>(paddedInput_.data()), kOrigin, kOnlyTap},
      {reinterpret_cast<std::byte*>(integerSums_.data()), kOrigin});
  return integerSums_;
}

}  // namespace cs

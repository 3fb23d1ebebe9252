#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/rows.h"

namespace cs::ops {
namespace {

template <class Sum>
Sum sumOfSquares(std::span<const float> values) {
  Sum sum = 0;
  for (const Sum x : values) sum += x * x;
  return sum;
}

/// A per-channel parameter may also be one number for all.
void checkPerChannel(const OpView& op, int index, int64_t channels) {
  if (op.has(index) && op.input(index).count() != 1) op.checkCount(index, channels);
}

float ofChannel(std::span<const float> parameter, int64_t channel) {
  return parameter.empty() ? 0 : parameter[parameter.size() == 1 ? 0 : channel];
}

Kernel prepareL2Normalization(const OpView& op) {
  if (isAllFloat32(op)) {
    return mapFloatRows([](std::span<const float> in, std::span<float> out) {
      const float norm = std::max(std::sqrt(sumOfSquares<float>(in)), 1e-6F);
      std::ranges::transform(in, out.begin(), [=](float x) { return x / norm; });
    });
  }
  if (!isUniformlyQuantized(op) || op.input().dtype == DType::Int16 ||
      op.output().scale() != 1.0F / 128) {
    return throughFloat(op);
  }
  const bool isUnsigned = op.input().dtype == DType::Uint8;
  return mapQuantizedRows(narrowingFor(op.output()), [=](std::span<int32_t> row) {
    int32_t squares = 0;
    for (const int32_t x : row) squares = wrappingAdd(squares, x * x);
    const Multiplier inverse = inverseSquareRoot(squares);
    for (int32_t& x : row)
      x = isUnsigned ? rescale(128 * x, inverse) : rescale(x, inverse.timesPowerOfTwo(7));
  });
}

Kernel prepareLocalResponse(const OpView& op) {
  const auto options = op.options<LocalResponseNormalizationOptions>();
  require(options.radius >= 0, "radius {} is negative", options.radius);
  return mapFloatRows([=](std::span<const float> in, std::span<float> out) {
    for (int64_t c = 0; c < std::ssize(in); ++c) {
      const int64_t first = std::max<int64_t>(0, c - options.radius);
      const int64_t end = std::min(std::ssize(in), c + options.radius + 1);
      const auto energy = sumOfSquares<float>(in.subspan(first, end - first));
      out[c] = in[c] * std::pow(options.bias + options.alpha * energy, -options.beta);
    }
  });
}

Types inferRmsNorm(const OpView& op) {
  const int64_t depth = op.withRankAtLeast(0, 1).dim(-1);
  checkPerChannel(op, 1, depth);
  checkPerChannel(op, 2, depth);
  return sameAsInput(op);
}

Kernel prepareRmsNorm(const OpView& op) {
  return [epsilon = op.options<RmsNormOptions>().epsilon, depth = op.input().dim(-1)](Call& call) {
    const std::span<const float> in = call.in<float>();
    const std::span<const float> gamma = call.in<float>(1);
    const auto beta = call.has(2) ? call.in<float>(2) : std::span<const float>();
    float* out = call.out<float>().data();
    for (size_t at = 0; at < in.size(); at += depth) {
      const double meanSquare =
          sumOfSquares<double>(in.subspan(at, depth)) / static_cast<double>(depth);
      const double inverse = 1 / std::sqrt(meanSquare + epsilon);
      for (int64_t c = 0; c < depth; ++c) {
        *out++ =
            static_cast<float>(in[at + c] * inverse * ofChannel(gamma, c) + ofChannel(beta, c));
      }
    }
  };
}

/// Rank 4 is NHWC, but rank 3 has its channels in the middle.
int64_t instanceChannels(const TensorType& input) { return input.dim(input.rank() == 4 ? 3 : 1); }

Types inferInstanceNorm(const OpView& op) {
  if (op.input().rank() != 3) op.withRank(0, 4);
  checkPerChannel(op, 1, instanceChannels(op.input()));
  checkPerChannel(op, 2, instanceChannels(op.input()));
  return sameAsInput(op);
}

Kernel prepareInstanceNorm(const OpView& op) {
  const int64_t channels = instanceChannels(op.input());
  const int64_t instances = op.input().dim(0) * channels;
  const int64_t count = op.input().count() / instances;
  const int64_t step = op.input().rank() == 4 ? channels : 1;
  const float epsilon = op.options<InstanceNormOptions>().epsilon;
  return [=, clamp = clampOf(op.fusedActivation())](Call& call) {
    for (int64_t instance = 0; instance < instances; ++instance) {
      const int64_t channel = instance % channels;
      const int64_t start = step == 1 ? instance * count : (instance - channel) * count + channel;
      const float* in = call.in<float>().data() + start;
      float* out = call.out<float>().data() + start;
      double mean = 0;
      for (int64_t i = 0; i < count; ++i) mean += in[i * step];
      mean /= static_cast<double>(count);
      double squares = 0;
      for (int64_t i = 0; i < count; ++i) squares += (in[i * step] - mean) * (in[i * step] - mean);
      const double gain = ofChannel(call.in<float>(1), channel) /
                          std::sqrt(squares / static_cast<double>(count) + epsilon);
      const float beta = ofChannel(call.in<float>(2), channel);
      for (int64_t i = 0; i < count; ++i) {
        out[i * step] = clamp(static_cast<float>((in[i * step] - mean) * gain + beta));
      }
    }
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::L2Normalization,
     .category = Category::Normalization,
     .infer = inferRows,
     .prepare = prepareL2Normalization,
     .scaling = Scaling::SignedUnit},
    {.code = Op::LocalResponseNormalization,
     .category = Category::Normalization,
     .infer = inferRows,
     .prepare = inFloat<prepareLocalResponse>},
    {.code = Op::RmsNorm,
     .category = Category::Normalization,
     .inputs = "input *gamma *beta?",
     .infer = inferRmsNorm,
     .prepare = inFloat<prepareRmsNorm>},
    {.code = Op::InstanceNorm,
     .category = Category::Normalization,
     .inputs = "input *gamma *beta",
     .infer = inferInstanceNorm,
     .prepare = inFloat<prepareInstanceNorm>},
};

}  // namespace

Family normalizations() { return kOperators; }

}  // namespace cs::ops

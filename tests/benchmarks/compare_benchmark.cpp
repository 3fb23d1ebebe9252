// What comparing two models costs for each input, in plain runs.

#include <benchmark/benchmark.h>

#include <ctime>
#include <utility>

#include "core/data/npy.h"
#include "core/diagnose/compare/comparison.h"
#include "core/inputs/inputs.h"
#include "core/ir/convert.h"
#include "core/run/interpreter.h"
#include "tests/support/model_builder.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

constexpr int64_t kSide = 56;
constexpr float kStep = 6.0F / 255;

enum Network : uint8_t { kDense, kSeparable };

/// Twelve 3×3 convolutions; or six of MobileNet's pairs, which do the least work for each element.
ModelPtr convolutions(Network network, int64_t channels, bool isInt8) {
  ModelBuilder b;
  const Shape image{1, kSide, kSide, channels};
  const TensorType type = isInt8 ? quantized(DType::Int8, image, kStep, -128) : f32(image);
  TensorId x = b.input(type);
  for (int layer = 0; layer < 12; ++layer) {
    const bool isDepthwise = network == kSeparable && layer % 2 == 0;
    const int64_t size = network == kSeparable && !isDepthwise ? 1 : 3;
    const auto terms = static_cast<float>(size * size * (isDepthwise ? 1 : channels));
    const float scale = 2 / std::sqrt(terms) / 127;
    const Value filter = noise(
        quantized(DType::Int8, {isDepthwise ? 1 : channels, size, size, channels}, scale), layer);
    const Value bias = floats({channels}, std::vector(channels, 1.0F));
    const std::vector operands{
        x, b.constant(isInt8 ? filter : dequantize(filter)),
        b.constant(isInt8 ? quantize(bias, quantized(DType::Int32, {}, kStep * scale)) : bias)};
    constexpr Activation kRelu6 = Activation::Relu6;
    x = b.op(isDepthwise ? Op::DepthwiseConv2D : Op::Conv2D, operands,
             isDepthwise ? Options::of(DepthwiseConv2DOptions{.strideW = 1,
                                                              .strideH = 1,
                                                              .depthMultiplier = 1,
                                                              .fusedActivationFunction = kRelu6})
                         : Options::of(Conv2DOptions{
                               .strideW = 1, .strideH = 1, .fusedActivationFunction = kRelu6}),
             type);
  }
  b.output(x);
  return b.build();
}

/// A plain run is the mean of the two models'. The first input also pays for matching and for
/// preparing the kernels, so it is held against a first run.
void compareModels(benchmark::State& state, Network network, int64_t channels, bool isInt8) {
  constexpr int kRecords = 11;
  const ModelPtr models[] = {convolutions(network, channels, isInt8),
                             convolutions(network, channels, false)};
  const TempFolder folder;
  const Value input = noise(f32({1, kSide, kSide, channels}), 1);
  for (int i = 0; i < kRecords; ++i) writeNpy(folder / (std::to_string(i) + ".npy"), input);
  double plain[2] = {};
  double compared[2] = {};
  std::clock_t last = 0;
  const auto lap = [&](double& total) {
    const std::clock_t now = std::clock();
    total += static_cast<double>(now - std::exchange(last, now));
  };
  const TrialSetup setup{.records = openRecords(models[0], entryPoint(*models[0]),
                                                {{InputSource::file(folder.path())}}),
                         .lanes = 1,
                         .progress = [&](int64_t done, int64_t) { lap(compared[done > 1]); }};
  for ([[maybe_unused]] const auto iteration : state) {
    for (const ModelPtr& model : models) {
      const Value fitted = quantize(input, model->graphs[0].tensors[0].type);
      last = std::clock();
      Program program(model);
      for (int i = 0; i < kRecords; ++i) {
        Interpreter(program).run(0, {fitted});
        lap(plain[i > 0]);
      }
    }
    compare(models[0], referenceTo(models[1], "reference"), setup);
  }
  state.counters["first"] = 2 * compared[0] / plain[0];
  state.counters["further"] = 2 * compared[1] / plain[1];
}
BENCHMARK_CAPTURE(compareModels, dense_float, kDense, 32, false)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(compareModels, dense_int8, kDense, 32, true)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(compareModels, separable_float, kSeparable, 128, false)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(compareModels, separable_int8, kSeparable, 128, true)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cs::test

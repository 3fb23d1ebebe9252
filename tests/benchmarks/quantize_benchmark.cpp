// What quantizing MobileNetV2 costs, and how its memory grows.

#include <benchmark/benchmark.h>

#include <cmath>

#include "core/data/npy.h"
#include "core/passes/save_plan.h"
#include "tests/benchmarks/support.h"
#include "tests/support/model_builder.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

/// Its shapes, with random weights.
ModelPtr mobileNetV2() {
  ModelBuilder b;
  TensorId x = b.input(f32({1, 224, 224, 3}));
  int64_t channels = 3;
  int64_t seed = 0;
  const auto weights = [&](const Shape& shape, int64_t inputs) {
    Value value = noise(f32(shape), ++seed).clone();
    for (float& w : value.writable<float>()) w *= std::sqrt(6 / static_cast<float>(inputs));
    return b.constant(value);
  };
  const auto convolve = [&](int64_t to, int64_t size, int32_t stride, Activation activation) {
    x = b.op(Op::Conv2D,
             {x, weights({to, size, size, channels}, size * size * channels), weights({to}, 600)},
             Options::of(Conv2DOptions{
                 .strideW = stride, .strideH = stride, .fusedActivationFunction = activation}));
    channels = to;
  };
  convolve(32, 3, 2, Activation::Relu6);
  constexpr int32_t kStages[][4] = {{1, 16, 1, 1}, {6, 24, 2, 2},  {6, 32, 3, 2}, {6, 64, 4, 2},
                                    {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}};
  for (const auto& [expansion, width, blocks, firstStride] : kStages) {
    for (int32_t block = 0, stride = firstStride; block < blocks; ++block, stride = 1) {
      const TensorId start = x;
      if (expansion > 1) convolve(channels * expansion, 1, 1, Activation::Relu6);
      x = b.op(Op::DepthwiseConv2D, {x, weights({1, 3, 3, channels}, 9), weights({channels}, 600)},
               Options::of(DepthwiseConv2DOptions{.strideW = stride,
                                                  .strideH = stride,
                                                  .depthMultiplier = 1,
                                                  .fusedActivationFunction = Activation::Relu6}));
      convolve(width, 1, 1, Activation::None);
      if (block > 0) x = b.op(Op::Add, {start, x});
    }
  }
  convolve(1280, 1, 1, Activation::Relu6);
  x = b.op(Op::Mean, {x, b.constant(list({1, 2}))});
  x = b.op(Op::FullyConnected, {x, weights({1000, 1280}, 1280), weights({1000}, 600)});
  b.output(b.op(Op::Softmax, {x}, Options::of(SoftmaxOptions{.beta = 1})));
  return b.build();
}

void quantizeMobileNet(benchmark::State& state) {
  const TempFolder folder;
  carryOut(planSave(*mobileNetV2(), folder / "model.tflite"));
  writeNpz(folder / "set.npz", {{"x", noise(f32({state.range(0), 224, 224, 3}), 1)}});
  std::vector<std::string> arguments{"quantize", folder / "model.tflite", folder / "out.tflite",
                                     "--input", folder / "set.npz"};
  if (state.range(1) == 0) arguments.emplace_back("--plain");
  for ([[maybe_unused]] const auto iteration : state)
    state.counters["peak_MB"] = peakMegabytesOf(arguments);
}
BENCHMARK(quantizeMobileNet)
    ->ArgNames({"records", "repairs"})
    ->ArgsProduct({{100, 400}, {0, 1}})
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace cs::test

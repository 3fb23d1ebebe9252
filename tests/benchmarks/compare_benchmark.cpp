// What comparing costs: two models for each input, a fault, and a long dump.

#include <benchmark/benchmark.h>

#include <ctime>
#include <utility>

#include "core/data/npy.h"
#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/match/trace.h"
#include "core/ir/convert.h"
#include "core/run/interpreter.h"
#include "core/run/open_records.h"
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

/// Equally large int8 tensors, each the last one turned by a matrix. `wrong` has another.
ModelPtr rotations(int64_t length, int64_t wrong = -1) {
  constexpr int64_t kWidth = 16;
  const TensorType type = quantized(DType::Int8, {8, kWidth}, 0.02F);
  ModelBuilder b;
  TensorId x = b.input(type, "input");
  for (int64_t layer = 0; layer < length; ++layer) {
    Ints weights(kWidth * kWidth);
    const int64_t shift = 1 + layer % 5 + (layer == wrong ? 7 : 0);
    for (int64_t row = 0; row < kWidth; ++row) {
      weights[row * kWidth + row] = 90;
      weights[row * kWidth + (row + kWidth / 2) % kWidth] = row < kWidth / 2 ? 90 : -90;
    }
    std::ranges::rotate(weights, weights.begin() + shift * kWidth);
    const Value matrix =
        fromIntegers(quantized(DType::Int8, {kWidth, kWidth}, 1 / 127.28F), weights);
    x = b.op(Op::FullyConnected, {x, b.constant(matrix), kNoTensor}, {}, type,
             "layer/" + std::to_string(layer));
  }
  b.output(x);
  return b.build();
}

/// The CPU seconds that holding `model` against a dump of `source` takes.
double secondsAgainstDump(const ModelPtr& model, const ModelPtr& source, bool hasNames,
                          NodeId culprit, benchmark::State& state) {
  const Graph& graph = source->graphs[0];
  const Value input = noise(graph.tensors[graph.inputs[0]].type, 1);
  Runner runner(source, 0, {});
  const Trace trace = traceRun(runner, {input});
  Reference dump{"dump"};
  for (const Node& node : graph.nodes) {
    const Value& value = trace[node.output()];
    dump.tensors.push_back({hasNames ? graph.tensors[node.output()].name : "",
                            {{value.dtype(), value.shape()}, value.bytes()}});
  }
  const std::clock_t start = std::clock();
  const Comparison result = compare(model, std::move(dump), {.records = singleRecord({input})});
  if (result.culprit.value_or(kNoNode) != culprit) state.SkipWithError(result.verdict().c_str());
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void faultInNamelessDump(benchmark::State& state) {
  constexpr int64_t kLength = 300;
  const auto wrong = static_cast<NodeId>(state.range());
  const ModelPtr model = rotations(kLength);
  const ModelPtr device = rotations(kLength, wrong);
  double healthy = 0;
  double faulty = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    healthy += secondsAgainstDump(model, model, false, kNoNode, state);
    faulty += secondsAgainstDump(model, device, false, wrong, state);
  }
  state.counters["faulty/healthy"] = faulty / healthy;
}
BENCHMARK(faultInNamelessDump)->Arg(1)->Arg(150)->Unit(benchmark::kMillisecond);

void namedDump(benchmark::State& state) {
  const ModelPtr model = rotations(state.range());
  const ModelPtr device = rotations(state.range(), 1);
  double seconds = 0;
  for ([[maybe_unused]] const auto iteration : state)
    seconds += secondsAgainstDump(model, device, true, 1, state);
  state.counters["us/operator"] =
      1e6 * seconds / static_cast<double>(state.iterations() * state.range());
}
BENCHMARK(namedDump)->Arg(1'000)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cs::test

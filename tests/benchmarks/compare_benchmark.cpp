// What comparing two models costs for each input, in plain runs.

#include <benchmark/benchmark.h>

#include <ctime>
#include <utility>

#include "core/analysis/compare/comparison.h"
#include "core/data/npy.h"
#include "tests/support/model_builder.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

ModelPtr convolutions(int64_t channels) {
  ModelBuilder b;
  TensorId x = b.input(f32({1, 32, 32, channels}));
  for (int layer = 0; layer < 12; ++layer) {
    x = b.op(Op::Conv2D,
             {x, b.constant(noise(f32({channels, 3, 3, channels}), layer)),
              b.constant(noise(f32({channels}), layer))},
             Options::of(Conv2DOptions{
                 .strideW = 1, .strideH = 1, .fusedActivationFunction = Activation::Relu6}));
  }
  b.output(x);
  return b.build();
}

/// The first input also pays for the matching.
void compareModels(benchmark::State& state) {
  constexpr int kRecords = 11;
  const ModelPtr model = convolutions(state.range(0));
  const TempFolder folder;
  const Value input = noise(f32({1, 32, 32, state.range(0)}), 1);
  for (int i = 0; i < kRecords; ++i) writeNpy(folder / (std::to_string(i) + ".npy"), input);
  std::clock_t plain = 0;
  std::clock_t first = 0;
  std::clock_t further = 0;
  std::clock_t last = 0;
  const auto lap = [&](std::clock_t& total) {
    const std::clock_t now = std::clock();
    total += now - std::exchange(last, now);
  };
  const CompareRequest request{
      .inputs = {.sources = {folder.path()}},
      .progress = [&](int64_t done, int64_t) { lap(done == 1 ? first : further); }};
  Program program(model);
  Interpreter(program).run(0, {input});
  for ([[maybe_unused]] const auto iteration : state) {
    last = std::clock();
    for (int i = 0; i < kRecords; ++i) Interpreter(program).run(0, {input});
    lap(plain);
    compare(model, referenceTo(model, "reference"), request);
  }
  const double plainRun = static_cast<double>(plain) / kRecords;
  state.counters["first"] = static_cast<double>(first) / plainRun;
  state.counters["further"] = static_cast<double>(further) / (kRecords - 1) / plainRun;
}
BENCHMARK(compareModels)->Arg(16)->Arg(64)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cs::test

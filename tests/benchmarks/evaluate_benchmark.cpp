// What evaluating costs beside the plain runs of its records, and how its memory grows.

#include <benchmark/benchmark.h>

#include <chrono>

#include "core/data/npy.h"
#include "core/diagnose/evaluate/evaluation.h"
#include "core/ir/convert.h"
#include "core/passes/save_plan.h"
#include "core/run/open_records.h"
#include "core/run/runner.h"
#include "tests/benchmarks/support.h"
#include "tests/support/model_builder.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

/// About the size of MLPerf Tiny's ResNet-8.
ModelPtr smallClassifier() {
  ModelBuilder b;
  TensorId x = b.input(f32({1, 32, 32, 3}));
  for (int64_t layer = 0, channels = 3; layer < 6; ++layer, channels = 16) {
    x = b.op(Op::Conv2D,
             {x, b.constant(noise(f32({16, 3, 3, channels}), layer)),
              b.constant(noise(f32({16}), layer))},
             Options::of(Conv2DOptions{
                 .strideW = 1, .strideH = 1, .fusedActivationFunction = Activation::Relu6}));
  }
  x = b.op(Op::Mean, {x, b.constant(list({1, 2}))});
  b.output(b.op(Op::Softmax, {x}, Options::of(SoftmaxOptions{.beta = 1})));
  return b.build();
}

/// Its labels are wrong, so that other preprocessing is tried too.
std::string writeSet(const TempFolder& folder, int64_t records) {
  Ints labels(records);
  for (int64_t i = 0; i < records; ++i) labels[i] = i % 16;
  writeNpz(folder / "set.npz", {{"x", noise(f32({records, 32, 32, 3}), 1)}, {"y", list(labels)}});
  return folder / "set.npz";
}

double secondsOf(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void evaluateRecords(benchmark::State& state) {
  const TempFolder folder;
  const ModelPtr model = smallClassifier();
  const RecordsPtr records = openRecords(
      model, entryPoint(*model), {.sources = {InputSource::file(writeSet(folder, 10'000))}});
  const std::vector<Value> inputs = records->read(0).values;
  for ([[maybe_unused]] const auto iteration : state) {
    Runner runner(model, 0, {});
    const double plain = secondsOf([&] {
      for (int64_t i = 0; i < records->size(); ++i) benchmark::DoNotOptimize(runner.run(inputs));
    });
    state.counters["plain_s"] = plain;
    state.counters["one_core"] =
        secondsOf([&] { evaluate(model, nullptr, {.records = records, .lanes = 1}); }) / plain;
    state.counters["two_cores"] =
        secondsOf([&] { evaluate(model, nullptr, {.records = records, .lanes = 2}); }) / plain;
  }
}
BENCHMARK(evaluateRecords)->Iterations(1)->Unit(benchmark::kSecond);

void evaluateMemory(benchmark::State& state) {
  const TempFolder folder;
  carryOut(planSave(*smallClassifier(), folder / "model.tflite"));
  const std::string set = writeSet(folder, state.range(0));
  for ([[maybe_unused]] const auto iteration : state)
    state.counters["peak_MB"] =
        peakMegabytesOf({"evaluate", folder / "model.tflite", "--input", set});
}
BENCHMARK(evaluateMemory)
    ->Arg(5'000)
    ->Arg(10'000)
    ->Arg(40'000)
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace cs::test

#include <benchmark/benchmark.h>

#include <filesystem>

#include "core/analysis/model_facts.h"
#include "core/format/model_file.h"
#include "core/ir/constant.h"
#include "tests/benchmarks/support.h"
#include "tests/support/model_builder.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

/// 720 layers of 4 MiB. Each has a buffer of its own in the file, though all share one in memory.
void writeThreeGigabytes(const std::string& path) {
  const Value weights = noise(f32({1024, 1024}), 1);
  ModelBuilder b;
  TensorId x = b.input(f32({1, 1024}));
  for (int layer = 0; layer < 720; ++layer) x = b.op(Op::FullyConnected, {x, b.constant(weights)});
  b.output(x);
  saveModel(b.model(), path);
  const Graph copy = loadModel(path).graphs[0];
  require(identical(decodeConstant(copy, copy.nodes.back().inputs[1]), weights),
          "the last layer differs");
}

void infoOnThreeGigabytes(benchmark::State& state) {
  const TempFolder folder;
  const std::string path = folder / "large.tflite";
  writeThreeGigabytes(path);
  state.counters["file_GB"] = static_cast<double>(std::filesystem::file_size(path)) / 1e9;
  for ([[maybe_unused]] const auto iteration : state)
    state.counters["peak_MB"] = peakMegabytesOf({"info", path});
}
BENCHMARK(infoOnThreeGigabytes)->Iterations(5)->UseRealTime()->Unit(benchmark::kMillisecond);

/// Types, problems and costs of a chain in which every operator has a constant or an input of its
/// own.
void factsOfManyOperators(benchmark::State& state) {
  ModelBuilder b;
  TensorId x = b.input(f32({1, 8}));
  for (int64_t i = 0; i < state.range(0); i += 2) {
    x = b.op(Op::FullyConnected, {x, b.constant(ramp({8, 8}))});
    x = b.op(Op::Add, {x, b.input(f32({1, 8}))});
  }
  b.output(x);
  const ModelPtr model = b.build();
  for ([[maybe_unused]] const auto iteration : state)
    benchmark::DoNotOptimize(ModelFacts(model).totalCost());
}
BENCHMARK(factsOfManyOperators)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cs::test

#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <filesystem>

#include "core/analysis/model_facts.h"
#include "core/format/model_file.h"
#include "core/ir/constant.h"
#include "tests/support/model_builder.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

/// Runs the circlescope of this build without its output, and returns its peak memory in MB.
double peakMegabytesOf(std::vector<std::string> arguments) {
  const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  arguments.insert(arguments.begin(), build / "circlescope");
  std::vector<char*> words;
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  const bool succeeded =
      posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ) == 0 &&
      wait4(child, &status, 0, &usage) == child && status == 0;
  posix_spawn_file_actions_destroy(&actions);
  require(succeeded, "{} {} failed", arguments[0], arguments[1]);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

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

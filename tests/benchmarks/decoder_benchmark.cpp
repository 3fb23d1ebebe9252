#include <benchmark/benchmark.h>

#include <chrono>
#include <cmath>
#include <filesystem>

#include "core/data/npy.h"
#include "core/format/model_file.h"
#include "core/ir/buffer.h"
#include "core/run/generation/generating.h"
#include "tests/benchmarks/support.h"
#include "tests/support/language_models.h"

namespace cs::test {
namespace {

namespace fs = std::filesystem;
using Weights = DecoderPlan::Weights;

GenerationRequest oneToken() { return {.tokens = {1}, .steps = 24}; }

double secondsOf(FunctionRef<void()> work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The shapes of Llama 3.2 1B, with a smaller vocabulary. The file stays, with the inputs of a
/// decode step beside it, for speed/beside_tflite.py.
std::string decoderFile(Weights weights) {
  const fs::path folder = fs::path("build/speed") /
                          (weights == Weights::Blocks ? "decoder_by_block" : "decoder_by_channel");
  const std::string path = folder / "model.tflite";
  if (fs::exists(path)) return path;
  fs::create_directories(folder);
  Model model = decoderModel({.vocabulary = 16384,
                              .width = 2048,
                              .heads = 32,
                              .keyHeads = 8,
                              .hidden = 8192,
                              .layers = 16,
                              .cache = 256,
                              .prefills = {},
                              .weights = weights});
  saveModel(model, path);
  std::vector<NamedValue> inputs;
  for (const Value& value :
       openPrompt(std::make_shared<Model>(std::move(model)), {}, oneToken())->read(0).values)
    inputs.push_back({{}, value});
  writeNpz(folder / "inputs.npz", inputs);
  return path;
}

/// One byte of each cache line brings in all of it, and four streams are faster than one.
void readThrough(const Bytes& bytes) {
  const int64_t quarter = bytes.size() / 256 * 64;
  uint64_t sum = 0;
  for (int64_t at = 0; at < quarter; at += 64) {
    for (int64_t stream = 0; stream < 4; ++stream)
      sum += static_cast<uint64_t>(bytes.data()[stream * quarter + at]);
  }
  benchmark::DoNotOptimize(sum);
}

/// Of all that a step reads, on one thread: each matrix but the embedding, with its scales.
double secondsToReadWeights(const Model& model) {
  const auto readAll = [&] {
    for (const Tensor& tensor : model.graphs[0].tensors) {
      if (tensor.data && tensor.name != "embedding/weights") readThrough(tensor.data->content());
    }
  };
  double fastest = INFINITY;
  for (int round = 0; round < 10; ++round) fastest = std::min(fastest, secondsOf(readAll));
  return fastest;
}

void decodingBillionWeights(benchmark::State& state, Weights weights) {
  const std::string path = decoderFile(weights);
  const double megabytes = static_cast<double>(fs::file_size(path)) / 1e6;
  state.counters["file_MB"] = megabytes;
  state.counters["peak/file"] = peakMegabytesOf({"generate", path, "--tokens", "1"}) / megabytes;
  ModelPtr model;
  const double opening = secondsOf([&] { model = std::make_shared<Model>(loadModel(path)); });
  Program program(model, {.threads = static_cast<int>(state.range(0))});
  Interpreter interpreter(program);
  GenerationPtr now = openPrompt(model, {}, oneToken())->prompt()->start();
  std::vector<double> turns;
  for ([[maybe_unused]] const auto iteration : state)
    turns.push_back(secondsOf([&] { now = now->after(runTurn(interpreter, *now, {})); }));
  const double later = *std::min_element(turns.begin() + 1, turns.end());
  state.counters["step_ms"] = 1000 * later;
  state.counters["first/step"] = turns[0] / later;
  state.counters["opening/step"] = opening / later;
  state.counters["step/reading"] = later / secondsToReadWeights(*model);
}
BENCHMARK_CAPTURE(decodingBillionWeights, by_channel, Weights::Int4)
    ->Arg(1)
    ->Arg(2)
    ->Iterations(24)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(decodingBillionWeights, by_block, Weights::Blocks)
    ->Arg(1)
    ->Arg(2)
    ->Iterations(24)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

void comparingBillionWeights(benchmark::State& state, Weights weights) {
  const std::string path = decoderFile(weights);
  for ([[maybe_unused]] const auto iteration : state) {
    const double peak = peakMegabytesOf({"compare", path, path, "--tokens", "1,2", "--steps", "2"});
    state.counters["peak/files"] = peak * 1e6 / 2 / static_cast<double>(fs::file_size(path));
  }
}
BENCHMARK_CAPTURE(comparingBillionWeights, by_channel, Weights::Int4)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(comparingBillionWeights, by_block, Weights::Blocks)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace cs::test

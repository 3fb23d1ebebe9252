// How --simplify grows with the number of operators.

#include <benchmark/benchmark.h>

#include "core/passes/optimize.h"
#include "tests/support/model_builder.h"

namespace cs::test {
namespace {

/// A residual block as PyTorch exports it: eight operators, of which two are needed.
TensorId exportedBlock(ModelBuilder& b, TensorId x) {
  const auto weights = [&](const Shape& shape) {
    return b.constant(noise(f32(shape), b.graph().tensors.size()));
  };
  TensorId y = b.op(Op::Transpose, {x, b.constant(list({0, 2, 3, 1}))});
  y = b.op(Op::Conv2D, {y, weights({4, 1, 1, 4}), weights({4})},
           Options::of(Conv2DOptions{.strideW = 1, .strideH = 1}));
  y = b.op(Op::Transpose, {y, b.constant(list({0, 3, 1, 2}))});
  y = b.op(Op::Add, {b.op(Op::Mul, {y, weights({1, 4, 1, 1})}), weights({1, 4, 1, 1})});
  return b.op(Op::Relu6, {b.op(Op::Add, {x, b.op(Op::Relu, {y})})});
}

/// All of the chain merges into one operator, which gathers every origin.
TensorId reshapeBlock(ModelBuilder& b, TensorId x) {
  return b.op(Op::Reshape, {x, b.constant(list({b.graph().nodes.size() % 2 == 0 ? 4 : 6, -1}))});
}

/// Every operator reads the input, and all but one are repeats.
TensorId fanBlock(ModelBuilder& b, TensorId x) {
  return b.op(Op::Add, {x, b.op(Op::Tanh, {b.graph().inputs[0]})});
}

void simplifyMany(benchmark::State& state, TensorId (*block)(ModelBuilder&, TensorId)) {
  ModelBuilder b;
  TensorId x = b.input(f32({1, 4, 2, 3}));
  while (std::ssize(b.graph().nodes) < state.range(0)) x = block(b, x);
  b.output(x);
  const ModelPtr model = b.build();
  for ([[maybe_unused]] const auto iteration : state)
    state.counters["left"] = static_cast<double>(simplify(*model).model.graphs[0].nodes.size());
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(simplifyMany, exported, exportedBlock)->Apply(sizes);
BENCHMARK_CAPTURE(simplifyMany, reshapes, reshapeBlock)->Apply(sizes);
BENCHMARK_CAPTURE(simplifyMany, fan, fanBlock)->Apply(sizes);

}  // namespace
}  // namespace cs::test

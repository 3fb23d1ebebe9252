#include <benchmark/benchmark.h>

#include "core/python/hooks.h"
#include "tests/support/model_builder.h"
#include "tests/support/temp_folder.h"

// What empty hooks add to each operator, for small tensors and for large ones.

namespace cs::test {
namespace {

constexpr const char* kDalgonaScript = R"(
class Empty:
    def DefaultOpPre(self, name, opcode, inputs): pass
    def DefaultOpPost(self, name, opcode, inputs, outputs): pass
)";

constexpr const char* kDecoratedScript = R"(
import circlescope
@circlescope.after
def nothing(op): pass
)";

/// Both events of a FULLY_CONNECTED with square weights that are quantized per channel. The kernel
/// is left out, since its time would swamp theirs.
void emptyHooks(benchmark::State& state, const char* script) {
  const int64_t size = state.range(0);
  const TensorType vector = quantized(DType::Int8, {1, size}, 1);
  const auto perChannel = std::make_shared<Quantization>(
      Quantization{.scales = std::vector<float>(size, 1), .zeroPoints = Ints(size)});
  const Value inputs[] = {noise(vector, 0), noise({DType::Int8, {size, size}, perChannel}, 1),
                          noise({DType::Int32, {size}, perChannel}, 2)};
  ModelBuilder b;
  b.op(Op::FullyConnected, {b.input(vector), b.constant(inputs[1]), b.constant(inputs[2])}, {},
       vector);
  const ModelPtr model = b.build();
  const TempFolder folder;
  const std::unique_ptr<Hooks> hooks = loadHooks(folder.write("Empty.py", script));

  for ([[maybe_unused]] const auto iteration : state) {
    Intervention intervention;
    hooks->beforeOperator({*model, {0, 0}, inputs, {}, intervention, model});
    hooks->afterOperator({*model, {0, 0}, inputs, {inputs, 1}, intervention, model});
  }
}

BENCHMARK_CAPTURE(emptyHooks, dalgona, kDalgonaScript)
    ->Arg(4)
    ->Arg(4096)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(emptyHooks, decorated, kDecoratedScript)
    ->Arg(4)
    ->Arg(4096)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace cs::test

#include "core/analysis/memory_plan.h"
#include "core/analysis/model_summary.h"
#include "core/diagnose/check/model_check.h"
#include "core/diagram/diagram.h"
#include "core/format/dialect.h"
#include "core/format/model_reader.h"
#include "core/inputs/inputs.h"
#include "core/passes/optimize.h"
#include "core/run/interpreter.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/model_mutator.h"
#include "tests/support/model_bytes.h"

namespace cs::test {
namespace {

Model read(const Bytes& file) {
  return readFlatModel(ByteSource(file), formatOfContent(file.text()).value_or(Format::Tflite));
}

void describe(const FactsPtr& facts) {
  formatModelSummary(*facts);
  checkFile(*facts);
  for (int32_t graph = 0; graph < std::ssize(facts->model().graphs); ++graph) {
    for (NodeId node = 0; node < std::ssize(facts->graph(graph).nodes); ++node)
      formatSummary(summarizeNode(*facts, {graph, node}));
    drawDiagram(std::make_shared<Outline>(facts, graph), Folding::all(false), {});
    attempt([&] { planMemory(*facts, graph); });
  }
}

void run(const ModelPtr& model, Rounding rounding) {
  Program program(model, {.rounding = rounding, .stepLimit = 200});
  const InputRecord inputs = InputSet(model, entryPoint(*model), {}).read(0);
  Interpreter(program).run(0, inputs.values);
}

}  // namespace

void fuzz(const Bytes& input) {
  // A model that is merely large would only be slow.
  limitAllocations(1 << 20);
  const auto model = std::make_shared<const Model>(read(input));
  const auto facts = std::make_shared<const ModelFacts>(model);
  describe(facts);
  attempt([&] { run(model, Rounding::Double); });
  const auto simplified = std::make_shared<const Model>(simplify(*model).model);
  run(simplified, Rounding::Single);
}

}  // namespace cs::test

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  using namespace cs;
  std::string file;
  const auto mutateStructure = [&] {
    Model model = test::read(Bytes::copyOf(asText(data, size)));
    for (uint64_t i = 0; i <= seed / 8 % 3; ++i) test::mutateModel(model, i << 32 | seed);
    require(inexpressibleIn(model.format, model).empty(), "it cannot be saved");
    file = test::bytesOf(model);
  };
  if (seed % 8 == 0 || !test::attempt(mutateStructure) || file.size() > capacity)
    return LLVMFuzzerMutate(data, size, capacity);
  return file.copy(reinterpret_cast<char*>(data), capacity);
}

#include "core/format/custom_options.h"
#include "core/format/dialect.h"
#include "core/format/model_file.h"
#include "core/format/model_reader.h"
#include "core/format/one_tables.h"
#include "core/format/port_metadata.h"
#include "core/ir/constant.h"
#include "tests/fuzz/harness.h"
#include "tests/support/model_bytes.h"

namespace cs::test {
namespace {

void decodeParts(const Model& model) {
  attempt([&] { readExecutionPlan(model); });
  for (const TensorId input : model.graphs[0].inputs)
    attempt([&] { portMetadata(model, {0, input}); });
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) CustomOptions(node.customOptions).entries();
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      if (graph.tensors[id].data) attempt([&] { decodeConstant(graph, id); });
    }
  }
}

}  // namespace

void fuzz(const Bytes& input) {
  limitAllocations(16 << 20);
  const Model model = loadModel(scratchFile("model", input.text()));
  decodeParts(model);
  if (!inexpressibleIn(model.format, model).empty()) return;
  const std::string saved = bytesOf(model);
  limitAllocations(SIZE_MAX);
  expect(attempt([&] { readFlatModel(ByteSource(Bytes::copyOf(saved)), model.format); }),
         "a saved model does not open");
}

}  // namespace cs::test

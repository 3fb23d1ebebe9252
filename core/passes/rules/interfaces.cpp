#include <algorithm>

#include "core/base/error.h"
#include "core/passes/rewriter.h"
#include "core/passes/rules/families.h"

namespace cs::passes {
namespace {

int64_t fixBatch(Rewriter& rewriter, const PassSettings&) {
  if (rewriter.graphIndex() != 0) return 0;
  int64_t count = 0;
  for (const TensorId id : rewriter.graph().inputs) {
    Tensor input = rewriter.graph().tensors[id];
    if (!input.hasUnknownDimension() || input.shapeWithUnknowns()[0] >= 0) continue;
    input.signature = input.shapeWithUnknowns();
    input.type.shape[0] = input.signature[0] = 1;
    if (!input.hasUnknownDimension()) input.signature.clear();
    rewriter.declare(id, std::move(input));
    ++count;
  }
  if (count > 0) rewriter.inferAgain();
  return count;
}

constexpr PassParameter kOutputNames[] = {
    {.name = "change_outputs",
     .summary = "The tensors that become the outputs",
     .placeholder = "NAME,..."},
};

int64_t changeOutputs(Rewriter& rewriter, const PassSettings& settings) {
  if (rewriter.graphIndex() != 0) return 0;
  const std::vector<Tensor>& tensors = rewriter.graph().tensors;
  std::vector<TensorId> outputs;
  for (const std::string& name : settings.list(kOutputNames[0])) {
    const auto found = std::ranges::find(tensors, name, &Tensor::name);
    require(found != tensors.end(), "there is no tensor '{}'", name);
    outputs.push_back(static_cast<TensorId>(found - tensors.begin()));
    require(rewriter.producer(outputs.back()) || rewriter.isPinned(outputs.back()) ||
                rewriter.isConstant(outputs.back()),
            "nothing gives '{}' a value", name);
  }
  require(!outputs.empty(), "it needs the name of a tensor");
  if (outputs == rewriter.graph().outputs) return 0;
  rewriter.setOutputs(std::move(outputs));
  return 1;
}

constexpr PassDef kPasses[] = {
    {.name = "dynamic_batch_to_single_batch",
     .summary = "Fix each input's unknown first dimension at 1",
     .before = "ANY(any_batch)",
     .after = "ANY(one_batch)",
     .rewriteGraph = fixBatch,
     .stage = Stage::Interface},
    {.name = "change_outputs",
     .summary = "Make the named tensors the outputs, and drop what follows them",
     .before = "SOFTMAX(FULLY_CONNECTED(x))",
     .after = "FULLY_CONNECTED(x)",
     .rewriteGraph = changeOutputs,
     .stage = Stage::Interface,
     .parameters = kOutputNames},
};

}  // namespace

Family interfaces() { return kPasses; }

}  // namespace cs::passes

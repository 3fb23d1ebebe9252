#include "core/base/text.h"
#include "core/ops/evaluation.h"
#include "core/ops/kit/kernel_kit.h"

namespace cs {

void checkSubgraphCalls(const OpView& op) {
  const Op code = op.node().code;
  const std::vector<SubgraphCall> calls = subgraphsOf(op.node());
  const size_t count = code == Op::If || code == Op::While ? 2 : 1;
  const OptionTable* table = op.node().options.table();
  const bool namesLoop =
      table && (table->tag == WhileOptions::kTag || table->tag == StablehloWhileOptions::kTag);
  require(calls.size() == count && namesLoop == (code == Op::While),
          "its options do not name its subgraphs");
  for (int i = 0; i < op.inputCount(); ++i) op.input(i);
  if (code == Op::If) op.withType(0, DType::Bool);
  require(code != Op::While || op.inputCount() == op.outputCount(), "it has {} but {}",
          plural(op.inputCount(), "input"), plural(op.outputCount(), "output"));
  for (const auto& [role, index] : calls) {
    require(op.model().hasGraph(index), "its {} subgraph is number {}, but the model has {}", role,
            index, op.model().graphs.size());
    const Graph& callee = op.model().graphs[index];
    const int64_t arguments = op.inputCount() - (code == Op::If ? 1 : 0);
    const bool isCondition = namesLoop && &role == &calls[0].role;
    const int64_t results = isCondition ? 1 : op.outputCount();
    require(std::ssize(callee.inputs) == arguments && std::ssize(callee.outputs) == results,
            "its {} subgraph has {} inputs and {} outputs, where {} and {} are needed", role,
            callee.inputs.size(), callee.outputs.size(), arguments, results);
  }
}

}  // namespace cs

namespace cs::ops {
namespace {

/// What comes back from a subgraph is known only once it has run.
Types inferCalls(const OpView& op) {
  checkSubgraphCalls(op);
  throw UnknownUntilRun();
}

constexpr OpDef caller(Op code, std::string_view inputs, std::string_view outputs) {
  return {.code = code,
          .category = Category::ControlFlow,
          .inputs = inputs,
          .outputs = outputs,
          .traits = Trait::CallsSubgraphs,
          .infer = inferCalls};
}

constexpr OpDef kOperators[] = {
    caller(Op::If, "condition input?...", "output?..."),
    caller(Op::While, "input...", "output..."),
    caller(Op::CallOnce, "", ""),
    caller(Op::StablehloComposite, "input?...", "output?..."),
};

}  // namespace

Family controlFlow() { return kOperators; }

}  // namespace cs::ops

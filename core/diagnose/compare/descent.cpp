#include "core/diagnose/compare/descent.h"

#include "core/base/error.h"
#include "core/compute/encoding.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/run/runner.h"

namespace cs {
namespace {

using Arguments = std::vector<Value>;

constexpr size_t kMostIterations = 256;
constexpr const char* kEntry = "\x01inside";

/// For each subgraph of the operator, the arguments of its calls in turn.
std::vector<std::vector<Arguments>> callsOf(const Reference& reference, const Node& node,
                                            const Trace& trace, TrialSetup setup) {
  const std::vector<SubgraphCall> subgraphs = subgraphsOf(node);
  Arguments arguments;
  for (const TensorId id : node.inputs) {
    require(id != kNoTensor, "an operand is left out");
    arguments.push_back(trace[id] ? trace[id]
                                  : decodeConstant(reference.model->graphs[reference.graph], id));
  }
  std::vector<std::vector<Arguments>> calls(subgraphs.size());
  if (node.code == Op::If) {
    calls[numberAt(arguments[0], 0) != 0 ? 0 : 1] = {{arguments.begin() + 1, arguments.end()}};
  } else if (node.code == Op::While) {
    setup.hooks = nullptr;
    setup.record.reset();
    Runner condition(reference.model, static_cast<int32_t>(subgraphs[0].graph), setup);
    Runner body(reference.model, static_cast<int32_t>(subgraphs[1].graph), setup);
    while (calls[1].size() < kMostIterations) {
      calls[0].push_back(arguments);
      if (numberAt(condition.run(arguments)[0], 0) == 0) break;
      calls[1].push_back(arguments);
      arguments = body.run(arguments);
    }
  } else {
    calls[0] = {arguments};
  }
  return calls;
}

RecordsPtr recordsFor(const Graph& graph, const std::vector<Arguments>& calls) {
  std::vector<InputRecord> records;
  for (const Arguments& arguments : calls) {
    require(arguments.size() == graph.inputs.size(), "the subgraphs take other arguments");
    InputRecord record{.name = fmt::format("iteration {}", records.size()), .given = arguments};
    for (size_t i = 0; i < arguments.size(); ++i) {
      const TensorType& type = graph.tensors[graph.inputs[i]].type;
      record.values.push_back(holdsReals(type) ? encodedAs(arguments[i], type) : arguments[i]);
    }
    records.push_back(std::move(record));
  }
  return recordsInMemory(std::move(records));
}

/// A trial starts at a signature.
Comparison compareSubgraphs(const Comparison& outer, int32_t graph, const Reference& reference,
                            int32_t referenceGraph, const std::vector<Arguments>& calls,
                            TrialSetup setup) {
  const auto model = std::make_shared<Model>(*outer.model);
  model->signatures = {{.key = kEntry, .graph = graph}};
  setup = {.records = recordsFor(model->graphs[graph], calls),
           .signature = kEntry,
           .options = setup.options,
           .hooks = setup.hooks,
           .lanes = setup.lanes,
           .stop = setup.stop};
  Comparison inner =
      compare(model, referenceToSubgraph(reference.model, reference.label, referenceGraph), setup,
              {.label = outer.label});
  inner.model = outer.model;
  return inner;
}

}  // namespace

std::shared_ptr<const Comparison> compareInside(const Comparison& outer, const Reference& reference,
                                                const TrialSetup& setup) try {
  const ComparedTensor& shown = outer.tensors[*outer.culpritRow];
  const Node& own = outer.comparedGraph().nodes[shown.node];
  if (!reference.model || !operatorOf(own).has(Trait::CallsSubgraphs)) return nullptr;
  const DataFlow theirs(*reference.model, reference.graph);
  const Node* other = theirs.producer(shown.match.reference);
  if (!other || other->code != own.code) return nullptr;

  const std::vector<SubgraphCall> ours = subgraphsOf(own);
  const std::vector<SubgraphCall> wanted = subgraphsOf(*other);
  const auto calls = callsOf(reference, *other, outer.worstRecord.referenceTrace, setup);
  // A loop's body comes last, and is likelier than its condition.
  for (size_t i = std::min(ours.size(), wanted.size()); i-- > 0;) {
    if (calls[i].empty()) continue;
    Comparison inner = compareSubgraphs(outer, static_cast<int32_t>(ours[i].graph), reference,
                                        static_cast<int32_t>(wanted[i].graph), calls[i], setup);
    if (!inner.culprit) continue;
    if (own.code == Op::While)
      inner.iteration = inner.tensors[*inner.culpritRow].firstFaultyRecord.value_or(0);
    return std::make_shared<Comparison>(std::move(inner));
  }
  return nullptr;
} catch (const Error&) {
  // A subgraph that cannot run alone, as one that reads a variable, leaves its caller the culprit.
  return nullptr;
}

}  // namespace cs

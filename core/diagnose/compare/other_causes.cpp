#include "core/diagnose/compare/other_causes.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/compute/encoding.h"
#include "core/diagnose/compare/input_difference.h"
#include "core/diagnose/match/alignment.h"

namespace cs {
namespace {

bool explains(const Value& computed, const Comparison& comparison, size_t row) {
  const RecordValues& record = comparison.worstRecord;
  const Value own = excerptOf(computed, comparison.tensors[row].match.alignment);
  const Value& wanted = record.tensors[row].reference;
  if (!own || !wanted || own.shape() != wanted.shape()) return false;
  const ErrorSums error = errorsByChannel(own, clampedTo(realsOf(wanted), own.type()), {})[0];
  const NoiseAccount& account = record.accounts[row];
  return error.nonFinite == 0 && error.noise <= std::min(account.allowed, account.actual / 4);
}

}  // namespace

bool readsState(const DataFlow& flow, const std::vector<NodeId>& stretch) {
  return std::ranges::any_of(stretch, [&](NodeId id) {
    const Node& node = flow.graph().nodes[id];
    return operatorOf(node).has(Trait::HasState) ||
           std::ranges::any_of(node.inputs, [&](TensorId input) {
             return flow.graph().hasTensor(input) && flow.graph().tensors[input].isVariable;
           });
  });
}

int earlierCallsThatExplain(const Runner& runner, const Comparison& comparison, size_t row) {
  constexpr int kMostCalls = 8;
  const std::vector<Value>& inputs = comparison.worstRecord.inputs.values;
  Runner fresh = runner.stateless();
  fresh.run(inputs);
  Runner going = fresh.stateful();
  for (int calls = 1; calls <= kMostCalls; ++calls) {
    if (explains(traceRun(going, inputs)[comparison.tensors[row].match.tensor], comparison, row))
      return calls;
  }
  return 0;
}

std::string preparationThatExplains(const DataFlow& flow, const Runner& runner,
                                    const Comparison& comparison, size_t row) {
  // A few scores can come out right by luck.
  constexpr int64_t kFewestTelling = 32;
  if (comparison.tensors[row].local.whole().count < kFewestTelling) return {};
  const RecordInputs& inputs = comparison.worstRecord.inputs;
  const TensorRef shown{flow.index(), comparison.tensors[row].match.tensor};
  Runner fresh = runner.stateless();
  for (size_t i = 0; i < inputs.values.size(); ++i) {
    if (!holdsReals(inputs.values[i].type())) continue;
    for (const Preparation& way : otherPreparations(realsOf(inputs.given[i]))) {
      std::vector<Value> values = inputs.values;
      values[i] = encodedAs(way.reals, values[i].type());
      Value result;
      try {
        fresh.runUntil(values, [&](const Interpreter& run) {
          return static_cast<bool>(result = run.peek(shown));
        });
      } catch (const Error&) {
        continue;
      }
      if (explains(result, comparison, row))
        return fmt::format("'{}' {}", tensorLabel(flow.graph(), flow.graph().inputs[i]), way.text);
    }
  }
  return {};
}

}  // namespace cs

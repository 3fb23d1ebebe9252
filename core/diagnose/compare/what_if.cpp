#include "core/diagnose/compare/what_if.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/diagnose/compare/verdict.h"
#include "core/diagnose/match/alignment.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

/// Halving the noise's energy is an improvement.
constexpr double kNotableDb = 3;

/// The operator's results in float32, from operands that stand for real numbers.
std::vector<Value> computeInFloat(const OperatorEvent& event, std::vector<Value> operands) {
  const Graph& whole = event.model.graphs[event.node.graph];
  Node node = whole.nodes[event.node.node];
  Graph graph;
  const auto declare = [&](const TensorType& type) {
    graph.tensors.push_back({.type = type});
    return static_cast<TensorId>(graph.tensors.size() - 1);
  };
  std::vector<Value> inputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]) continue;
    const TensorType& type = operands[i].type();
    const bool isReal = operatorOf(node).kindOf(i) != OperandKind::Index;
    inputs.push_back(type.isQuantized() && isReal ? dequantize(operands[i]) : operands[i]);
    graph.inputs.push_back(node.inputs[i] = declare(inputs.back().type()));
  }
  for (TensorId& id : node.outputs) {
    require(id != kNoTensor, "a result is left out");
    const TensorType& type = whole.tensors[id].type;
    id = declare(type.isQuantized() ? TensorType{DType::Float32, type.shape} : type);
  }
  graph.outputs = node.outputs;
  graph.nodes.push_back(std::move(node));
  Program program(std::make_shared<Model>(Model{.format = event.model.format, .graphs = {graph}}));
  return Interpreter(program).run(0, inputs);
}

/// Puts the reference's values in place of an operator's results. Where the fault is the result's
/// scale, storing them would spoil them again. So their readers compute in float, and so do those
/// of results that inherit the scale.
class Substitution : public Observer {
 public:
  Substitution(const Comparison& comparison, const RecordValues& record)
      : index_(comparison.graph),
        graph_(comparison.comparedGraph()),
        node_(comparison.whatIf->node) {
    for (size_t row = 0; row < comparison.tensors.size(); ++row) {
      const ComparedTensor& each = comparison.tensors[row];
      if (each.node == node_ && record.tensors[row].reference)
        given_.emplace(each.match.tensor, record.tensors[row].reference);
    }
    for (const WhatIf::End& end : comparison.whatIf->ends)
      watched_[comparison.tensors[end.row].match.tensor] = {};
  }

  const Value& valueOf(TensorId watched) const { return watched_.at(watched); }

  void afterOperator(const OperatorEvent& event) override {
    if (event.node.graph != index_) return;
    const Node& node = graph_.nodes[event.node.node];
    const std::vector<Value> better = betterResults(event, node);
    event.intervention.outputs.resize(event.outputs.size());
    for (size_t i = 0; i < event.outputs.size(); ++i) {
      const TensorId id = node.outputs[i];
      Value result = event.outputs[i];
      if (result && better[i] && better[i].shape() == result.shape()) {
        const bool keeps =
            result.type().isQuantized() &&
            (event.node.node == node_ ? !sameEncoding(better[i].type(), result.type())
                                      : inheritsScale(node, result));
        result = event.intervention.outputs[i] = encodedAs(better[i], result.type());
        if (keeps) result = unrounded_[id] = better[i];
      }
      if (watched_.contains(id)) watched_[id] = result;
    }
  }

 private:
  bool inheritsScale(const Node& node, const Value& result) const {
    return std::ranges::any_of(node.inputs, [&](TensorId id) {
      return unrounded_.contains(id) && sameEncoding(graph_.tensors[id].type, result.type());
    });
  }

  std::vector<Value> betterResults(const OperatorEvent& event, const Node& node) const {
    std::vector<Value> results(event.outputs.size());
    if (event.node.node == node_) {
      for (size_t i = 0; i < results.size(); ++i) {
        if (given_.contains(node.outputs[i])) results[i] = given_.at(node.outputs[i]);
      }
      return results;
    }
    const auto isUnrounded = [&](TensorId id) { return unrounded_.contains(id); };
    if (std::ranges::none_of(node.inputs, isUnrounded) || operatorOf(node).hasEffects())
      return results;
    if (operatorOf(node).has(Trait::Reencodes)) return {unrounded_.at(node.input(0))};
    std::vector<Value> operands(event.inputs.begin(), event.inputs.end());
    for (size_t i = 0; i < operands.size(); ++i) {
      if (isUnrounded(node.inputs[i])) operands[i] = unrounded_.at(node.inputs[i]);
    }
    try {
      return computeInFloat(event, std::move(operands));
    } catch (const Error&) {
      // It has no float kernel, so its result from the stored values stands.
      return results;
    }
  }

  int32_t index_;
  const Graph& graph_;
  NodeId node_;
  std::map<TensorId, Value> given_;
  std::map<TensorId, Value> unrounded_;
  std::map<TensorId, Value> watched_;
};

std::string describeDb(double db) {
  return db >= kExactDb ? "exact" : fmt::format("{:.1f} dB", db);
}

}  // namespace

WhatIf askWhatIf(const DataFlow& flow, const Comparison& comparison, NodeId node) {
  const std::optional<size_t> own = comparison.rowOf(node);
  require(own && comparison.tensors[*own].misfit.empty(),
          "the reference has no tensor that can stand in for {}",
          nodeLabel(flow.model(), {flow.index(), node}));
  std::vector<bool> follows(flow.graph().tensors.size());
  for (const TensorId id : flow.computed()) {
    follows[id] = flow.topology().producer(id) == node ||
                  std::ranges::any_of(flow.dataInputs(*flow.producer(id)),
                                      [&](TensorId input) { return follows[input]; });
  }
  WhatIf whatIf{node};
  const auto watch = [&](size_t row) {
    whatIf.ends.push_back({row, TensorError(comparison.tensors[row].local.axis())});
  };
  size_t last = *own;
  for (size_t row = 0; row < comparison.tensors.size(); ++row) {
    const ComparedTensor& each = comparison.tensors[row];
    if (!follows[each.match.tensor] || !each.misfit.empty()) continue;
    last = row;
    if (flow.topology().isOutput(each.match.tensor)) watch(row);
  }
  if (whatIf.ends.empty()) watch(last);
  return whatIf;
}

void addWhatIf(Runner& runner, const std::vector<Value>& inputs, const RecordValues& record,
               Comparison& comparison) {
  Substitution substitution(comparison, record);
  runner.run(inputs, {&substitution});
  for (WhatIf::End& end : comparison.whatIf->ends) {
    const Value& own = substitution.valueOf(comparison.tensors[end.row].match.tensor);
    const Value& wanted = record.tensors[end.row].reference;
    if (own && wanted && own.shape() == wanted.shape()) end.error.add(own, wanted);
  }
}

void judgeWhatIf(const DataFlow& flow, Comparison& comparison) {
  WhatIf& whatIf = *comparison.whatIf;
  const bool isByChannel = hidesInWhole(comparison);
  const auto dbOf = [&](const TensorError& error) {
    return error.measure(Measure::Sqnr, isByChannel ? error.worstChannel() : TensorError::kWhole)
        .value_or(-kExactDb);
  };
  const auto marginOf = [&](const WhatIf::End& end) {
    return dbOf(end.error) - noiseLimitDb(comparison.tensors[end.row].precision);
  };
  // The end that is left worst off speaks for all.
  const WhatIf::End& end = *std::ranges::min_element(whatIf.ends, {}, marginOf);
  const ComparedTensor& compared = comparison.tensors[end.row];
  const double before = dbOf(compared.accumulated);
  const double after = dbOf(end.error);
  const bool improves = after >= before + kNotableDb;
  const bool wasWithinNoise = before >= noiseLimitDb(compared.precision);
  whatIf.recovers = marginOf(end) >= 0 && (improves || !wasWithinNoise);
  const std::string_view outcome = whatIf.recovers      ? "recovers"
                                   : marginOf(end) >= 0 ? "stays within rounding noise"
                                   : improves           ? "improves, but does not recover"
                                                        : "does not recover";
  const TensorId id = compared.match.tensor;
  whatIf.verdict = fmt::format(
      "With the reference's result in place of {}, the {} '{}' {}: {} goes from {} to {}.",
      nodeLabel(flow.model(), {flow.index(), whatIf.node}),
      flow.topology().isOutput(id) ? "output" : "last matched tensor",
      tensorLabel(flow.graph(), id), outcome,
      isByChannel && end.error.worstChannel() >= 0 ? "its worst channel" : "its SQNR",
      describeDb(before), describeDb(after));
}

}  // namespace cs

#include "core/diagnose/compare/rounding_shadow.h"

#include <algorithm>
#include <utility>

#include "core/compute/encoding.h"
#include "core/diagnose/compare/dither.h"
#include "core/diagnose/match/data_flow.h"

namespace cs {
namespace {

bool isCoarse(const Value& value) {
  return value && holdsReals(value.type()) && value.dtype() != DType::Float32 &&
         value.dtype() != DType::Float64;
}

bool isSame(const Value& a, const Value& b) { return !a || sharesBytes(a, b) || identical(a, b); }

/// Recurrent kernels, and those that quantize a float operand as they go, round numbers that no
/// tensor holds.
bool roundsInside(const OpEntry& entry, const OperatorEvent& event) {
  const auto isQuantized = [](const Value& value) { return value && value.type().isQuantized(); };
  const bool givesFloat =
      !event.outputs.empty() && event.outputs[0] && !isQuantized(event.outputs[0]);
  return std::ranges::any_of(event.inputs, isQuantized) && !entry.has(Trait::Reencodes) &&
         (entry.category == Category::Recurrent || (givesFloat && entry.macs));
}

}  // namespace

Forecast Forecast::ofStored(const Value& reals, const Value& stored) {
  return {reals, clampedTo(reals, stored.type()), realsOf(stored)};
}

Forecast RoundingShadow::of(const Value& real) const {
  const auto found = real ? entries_.find(keyOf(real)) : entries_.end();
  if (found == entries_.end() || found->second.real.count() != real.count())
    return Forecast::ofExact(realsOf(real));
  Forecast known = found->second.forecast;
  for (Value* each : {&known.exact, &known.clamped, &known.noisy}) {
    if (each->shape() != real.shape()) *each = each->reshaped(real.shape());
  }
  return known;
}

void RoundingShadow::set(const Value& real, Forecast forecast) {
  if (sharesBytes(forecast.exact, real) && sharesBytes(forecast.noisy, real)) {
    entries_.erase(keyOf(real));
  } else {
    entries_[keyOf(real)] = {real, std::move(forecast)};
  }
}

void RoundingShadow::clear() {
  entries_.clear();
  lastValues_.clear();
}

bool RoundingShadow::involvesRounding(const OperatorEvent& event) const {
  const Graph& graph = event.model.graphs[event.node.graph];
  const Node& node = graph.nodes[event.node.node];
  for (size_t i = 0; i < event.inputs.size(); ++i) {
    const Value& operand = event.inputs[i];
    if (operand && (isCoarse(operand) || entries_.contains(keyOf(operand)) ||
                    isRounded(graph.tensors[node.inputs[i]])))
      return true;
  }
  return std::ranges::any_of(event.outputs, isCoarse);
}

Forecast RoundingShadow::operandOf(const OperatorEvent& event, size_t index, Step& step) const {
  const Graph& graph = event.model.graphs[event.node.graph];
  const Node& node = graph.nodes[event.node.node];
  const Value& real = event.inputs[index];
  if (!real || (operatorOf(node).kindOf(index) == OperandKind::Index && isCoarse(real)))
    return Forecast::ofExact(real);
  const Tensor& tensor = graph.tensors[node.inputs[index]];
  if (!isRounded(tensor) || tensor.isVariable || entries_.contains(keyOf(real))) return of(real);
  const auto [place, isNew] = step.constants.try_emplace(index);
  if (isNew) {
    const Value reals = realsOf(real);
    place->second = {reals, reals,
                     isShared_(real) ? reals : ditheredConstant(tensor, real, node.inputs[index])};
  }
  return place->second;
}

void RoundingShadow::afterOperator(const OperatorEvent& event) {
  const Graph& graph = event.model.graphs[event.node.graph];
  const Node& node = graph.nodes[event.node.node];
  const OpEntry& entry = operatorOf(node);
  if (entry.has(Trait::CallsSubgraphs) || !involvesRounding(event)) return;
  const FloatOperator fresh(event.model, graph, node);
  Step& step = steps_.try_emplace(event.node, Step{fresh, fresh}).first->second;

  std::vector<Value> exactOperands;
  std::vector<Value> clampedOperands;
  std::vector<Value> noisyOperands;
  for (size_t i = 0; i < event.inputs.size(); ++i) {
    const Forecast operand = operandOf(event, i, step);
    exactOperands.push_back(operand.exact);
    clampedOperands.push_back(operand.clamped);
    noisyOperands.push_back(operand.noisy);
  }
  const bool isClipped = !std::ranges::equal(exactOperands, clampedOperands, isSame);
  bool isNoisy = !std::ranges::equal(clampedOperands, noisyOperands, isSame);
  const std::vector<Value> exact = step.exact.run(exactOperands);
  const std::vector<Value> clamped = isClipped ? step.exact.run(clampedOperands) : exact;
  std::vector<Value> noisy = isNoisy ? step.noisy.run(noisyOperands) : clamped;
  if (roundsInside(entry, event)) {
    const std::vector<Value> plain = step.exact.run({event.inputs.begin(), event.inputs.end()});
    for (size_t i = 0; i < std::min(noisy.size(), plain.size()); ++i)
      noisy[i] = shifted(noisy[i], realsOf(event.outputs[i]), plain[i]);
    isNoisy = true;
  }
  for (size_t i = 0; i < std::min({exact.size(), clamped.size(), noisy.size()}); ++i) {
    const Value& real = event.outputs[i];
    if (!real || exact[i].shape() != real.shape() || clamped[i].shape() != real.shape() ||
        noisy[i].shape() != real.shape())
      continue;
    const Value rounded = isCoarse(real) ? realsOf(encodedAs(noisy[i], real.type())) : noisy[i];
    set(real, {exact[i], clampedTo(clamped[i], real.type()), rounded, !isClipped && !isNoisy});
    if (event.node.graph != entry_)
      forgetEarlierIterations({event.node.graph, node.outputs[i]}, real);
  }
  if (!runsAgain_ && event.node.graph == entry_) steps_.erase(event.node);
}

void RoundingShadow::forgetEarlierIterations(TensorRef tensor, const Value& real) {
  auto& [older, newer] = lastValues_[tensor];
  if (older != newer && older != keyOf(real)) entries_.erase(older);
  older = std::exchange(newer, keyOf(real));
}

}  // namespace cs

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

bool isSame(const Value& a, const Value& b) {
  return a.bytes().data() == b.bytes().data() || identical(a, b);
}

/// Recurrent kernels, and those that quantize a float operand as they go, round numbers that no
/// tensor holds.
bool roundsInside(const OpEntry& entry, const OperatorEvent& event) {
  const auto isQuantized = [](const Value& value) { return value && value.type().isQuantized(); };
  const bool givesFloat = !event.outputs.empty() && event.outputs[0] && !isQuantized(event.outputs[0]);
  return std::ranges::any_of(event.inputs, isQuantized) && !entry.has(Trait::Reencodes) &&
         (entry.category == Category::Recurrent || (givesFloat && entry.macs));
}

/// a + b - c.
Value withError(const Value& a, const Value& b, const Value& c) {
  if (a.dtype() != DType::Float32 || a.shape() != b.shape() || a.shape() != c.shape()) return a;
  Value sum = a.clone();
  const std::span<float> numbers = sum.writable<float>();
  const std::span<const float> plus = b.as<float>();
  const std::span<const float> minus = c.as<float>();
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] += plus[i] - minus[i];
  return sum;
}

}  // namespace

Forecast RoundingShadow::of(const Value& real) const {
  const auto found = real ? entries_.find(keyOf(real)) : entries_.end();
  if (found == entries_.end() || found->second.real.count() != real.count()) {
    const Value reals = realsOf(real);
    return {reals, reals};
  }
  const Forecast& known = found->second.forecast;
  if (known.exact.shape() == real.shape()) return known;
  return {known.exact.reshaped(real.shape()), known.noisy.reshaped(real.shape()),
          known.hasExactOperands};
}

void RoundingShadow::set(const Value& real, Forecast forecast) {
  if (keyOf(forecast.exact) == keyOf(real) && keyOf(forecast.noisy) == keyOf(real)) {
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
    return {real, real};
  const Tensor& tensor = graph.tensors[node.inputs[index]];
  if (!isRounded(tensor) || tensor.isVariable || entries_.contains(keyOf(real))) return of(real);
  const auto [place, isNew] = step.constants.try_emplace(index);
  if (isNew) {
    const Value reals = realsOf(real);
    place->second = {reals,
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
  std::vector<Value> noisyOperands;
  bool areExact = true;
  for (size_t i = 0; i < event.inputs.size(); ++i) {
    const Forecast operand = operandOf(event, i, step);
    exactOperands.push_back(operand.exact);
    noisyOperands.push_back(operand.noisy);
    areExact = areExact && (!operand.exact || isSame(operand.exact, operand.noisy));
  }
  const std::vector<Value> exact = step.exact.run(exactOperands);
  std::vector<Value> noisy = areExact ? exact : step.noisy.run(noisyOperands);
  if (roundsInside(entry, event)) {
    const std::vector<Value> plain = step.exact.run({event.inputs.begin(), event.inputs.end()});
    for (size_t i = 0; i < std::min(noisy.size(), plain.size()); ++i)
      noisy[i] = withError(noisy[i], realsOf(event.outputs[i]), plain[i]);
    areExact = false;
  }
  for (size_t i = 0; i < std::min(exact.size(), noisy.size()); ++i) {
    const Value& real = event.outputs[i];
    if (!real || exact[i].shape() != real.shape() || noisy[i].shape() != real.shape()) continue;
    const Value rounded = isCoarse(real) ? realsOf(encodedAs(noisy[i], real.type())) : noisy[i];
    set(real, {exact[i], rounded, areExact});
    if (event.node.graph != entry_) forgetEarlierIterations({event.node.graph, node.outputs[i]}, real);
  }
  if (!runsAgain_ && event.node.graph == entry_) steps_.erase(event.node);
}

void RoundingShadow::forgetEarlierIterations(TensorRef tensor, const Value& real) {
  auto& [older, newer] = lastValues_[tensor];
  if (older != newer && older != keyOf(real)) entries_.erase(older);
  older = std::exchange(newer, keyOf(real));
}

}  // namespace cs

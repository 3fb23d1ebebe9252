#include "core/analysis/colouring.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/quantization_scheme.h"
#include "core/analysis/seconds.h"
#include "core/base/function_ref.h"
#include "core/base/text.h"
#include "core/targets/target.h"

namespace cs {
namespace {

Colouring colouringOf(const ModelFacts& facts, std::string name,
                      FunctionRef<double(NodeRef)> valueOf) {
  Colouring colouring{.name = std::move(name),
                      .format = [](double x) { return fmt::format("{:.4g}", x); }};
  for (int32_t graph = 0; graph < std::ssize(facts.model().graphs); ++graph) {
    std::vector<double>& values = colouring.values.emplace_back();
    for (NodeId node = 0; node < std::ssize(facts.graph(graph).nodes); ++node)
      values.push_back(valueOf({graph, node}));
  }
  return colouring;
}

Colouring withRange(Colouring colouring) {
  double least = INFINITY;
  double most = -INFINITY;
  for (const std::vector<double>& values : colouring.values) {
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }
  if (least <= most) {
    colouring.least = colouring.total ? 0 : least;
    colouring.most = most;
  }
  return colouring;
}

Colouring asAmount(Colouring colouring, std::function<std::string(double)> format) {
  colouring.total = 0;
  for (const std::vector<double>& values : colouring.values) {
    for (const double value : values) *colouring.total += std::isnan(value) ? 0 : value;
  }
  colouring.format = std::move(format);
  return withRange(std::move(colouring));
}

Colouring colourByCost(const ModelFacts& facts, std::string name, int64_t Cost::* part,
                       std::string (*format)(int64_t)) {
  const auto amountOf = [&](NodeRef node) { return static_cast<double>(facts.cost(node).*part); };
  Colouring colouring = asAmount(colouringOf(facts, std::move(name), amountOf), [format](double x) {
    return format(static_cast<int64_t>(std::min(x, 9e18)));
  });
  // A constant that several operators share counts once.
  colouring.total = static_cast<double>(facts.totalCost().*part);
  return colouring;
}

/// What is computed from constants alone is a weight, and is shown as a part of its readers.
void passFromWeightsToReaders(const ModelFacts& facts, int32_t graph, std::vector<double>& values) {
  const Topology& topology = facts.topology(graph);
  std::vector<bool> makesWeight(values.size());
  for (const NodeId node : topology.order()) {
    makesWeight[node] = true;
    for (const TensorId input : facts.graph(graph).nodes[node].inputs) {
      if (!facts.graph(graph).hasTensor(input) || facts.isConstant({graph, input})) continue;
      const NodeId producer = topology.producer(input);
      if (producer != kNoNode && makesWeight[producer]) {
        values[node] = std::max(values[node], values[producer]);
      } else {
        makesWeight[node] = false;
      }
    }
  }
}

}  // namespace

double Colouring::shareOf(double value) const {
  return most != least ? std::clamp((value - least) / (most - least), 0.0, 1.0) : 0;
}

Colouring colourByNumber(const ModelFacts& facts, std::string name,
                         const std::map<NodeRef, double>& numbers) {
  return withRange(colouringOf(facts, std::move(name), [&](NodeRef node) {
    const auto number = numbers.find(node);
    return number == numbers.end() ? NAN : number->second;
  }));
}

Colouring colourByCategory(const ModelFacts& facts) {
  Colouring colouring = colouringOf(facts, "Category", [&](NodeRef node) {
    return static_cast<double>(operatorOf(facts.node(node)).category);
  });
  colouring.isByCategory = true;
  for (int category = 0; category < kCategoryCount; ++category)
    colouring.kinds.emplace_back(nameOf(static_cast<Category>(category)));
  return colouring;
}

Colouring colourByElementType(const ModelFacts& facts) {
  // The usual ones first, so that they have the same colour in every model.
  std::vector<DType> types = {DType::Float32, DType::Int8, DType::Uint8, DType::Int16,
                              DType::Int32};
  Colouring colouring = colouringOf(facts, "Element type", [&](NodeRef node) -> double {
    const TensorId output = facts.node(node).output();
    if (!facts.graph(node.graph).hasTensor(output)) return NAN;
    const DType dtype = facts.graph(node.graph).tensors[output].type.dtype;
    if (std::ranges::count(types, dtype) == 0) types.push_back(dtype);
    return static_cast<double>(std::ranges::find(types, dtype) - types.begin());
  });
  for (const DType dtype : types) colouring.kinds.push_back(nameOf(dtype));
  return colouring;
}

Colouring colourByPrecision(const ModelFacts& facts) {
  std::vector<std::optional<size_t>> schemes;
  Colouring colouring = colouringOf(facts, "Precision", [&](NodeRef node) -> double {
    if (node.node == 0) schemes = schemesIn(facts, node.graph);
    return schemes[node.node] ? static_cast<double>(*schemes[node.node]) : NAN;
  });
  colouring.kinds = operatorSchemes();
  return colouring;
}

Colouring colourByParameters(const ModelFacts& facts) {
  return colourByCost(facts, "Parameters", &Cost::parameters, formatCount);
}

Colouring colourByMacs(const ModelFacts& facts) {
  return colourByCost(facts, "MACs", &Cost::macs, formatCount);
}

Colouring colourByBytes(const ModelFacts& facts) {
  return colourByCost(facts, "Bytes", &Cost::bytes, formatBytes);
}

std::string colouringNameOf(Target target) {
  return target == Target::Micro ? "TFLite Micro support" : "TFLite support";
}

Colouring colourByTarget(const ModelFacts& facts, Target target) {
  Colouring colouring = colouringOf(facts, colouringNameOf(target), [](NodeRef) { return 0; });
  colouring.kinds = {"Runs", "Does not run"};
  for (const Obstacle& each : obstaclesTo(target, facts.model())) {
    if (each.node && each.isFault()) colouring.values[each.node->graph][each.node->node] = 1;
  }
  for (const Finding& problem : facts.problems()) {
    if (problem.node) colouring.values[problem.node->graph][problem.node->node] = 1;
  }
  for (int32_t graph = 0; graph < std::ssize(colouring.values); ++graph)
    passFromWeightsToReaders(facts, graph, colouring.values[graph]);
  return colouring;
}

Colouring colourByTime(const ModelFacts& facts, const Timeline& timeline) {
  Colouring colouring = colouringOf(facts, "Time", [](NodeRef) { return NAN; });
  for (int64_t index = 0; index < timeline.size(); ++index) {
    const Step& step = timeline[index];
    if (step.node.node == kNoNode) continue;
    double& total = colouring.values[step.node.graph][step.node.node];
    total = (std::isnan(total) ? 0 : total) + step.seconds;
  }
  return asAmount(std::move(colouring), formatSeconds);
}

}  // namespace cs

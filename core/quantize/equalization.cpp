#include "core/quantize/equalization.h"

#include <algorithm>

#include "core/diagnose/match/equalized_name.h"
#include "core/ir/constant.h"
#include "core/passes/operations.h"
#include "core/quantize/channel_domains.h"
#include "core/quantize/graph_editing.h"
#include "core/quantize/layer.h"

namespace cs {
namespace {

/// By channel: what the values are divided by. The largest is 1.
using Factors = std::vector<float>;

constexpr float kBound = 6;
constexpr float kLevels = 255;
constexpr std::string_view kRestored = "/equalized/restored";
constexpr std::string_view kSixths = "/equalized/sixths";
constexpr std::string_view kGate = "/equalized/gate";

/// For each channel, the largest share of a tensor's range that it takes.
Factors amplitudesOf(const ChannelDomain& domain, const std::vector<Observed>& observed) {
  // What calibration saw of a channel that hardly stirred says little.
  constexpr float kLeast = 1.0F / 1024;
  Factors shares(observed[domain.tensors[0]].channels.size(), kLeast);
  for (const TensorId id : domain.tensors) {
    const float whole = observed[id].range().amplitude();
    for (size_t c = 0; c < shares.size() && whole > 0; ++c)
      shares[c] = std::max(shares[c], observed[id].channels[c].amplitude() / whole);
  }
  return shares;
}

/// The noise of rounding a layer's input and its weights, as a share of its result's energy.
double noiseOf(const Layer& layer, const Value& weights, const Observed& input,
               const Factors& amplitudes, const Factors& factors) {
  double widest = 0;
  for (size_t c = 0; c < factors.size(); ++c)
    widest = std::max<double>(widest, amplitudes[c] / factors[c]);
  const double step =
      widest * (std::max(input.range().most, 0.0F) - std::min(input.range().least, 0.0F)) / kLevels;
  std::vector<double> energies(factors.size());
  for (size_t c = 0; c < factors.size(); ++c)
    energies[c] = input.meanSquareOf(c) / factors[c] / factors[c];
  const std::span<const float> numbers = weights.as<float>();
  double shares = 0;
  // A few rows stand for all.
  const int64_t stride = layer.isDepthwise ? 1 : std::max<int64_t>(layer.rows / 32, 1);
  int64_t rows = 0;
  for (int64_t row = 0; row < layer.rows; row += stride) {
    double squares = 0;
    double largest = 0;
    double energy = 0;
    double signal = 0;
    for (int64_t column = 0; column < layer.columns(); ++column) {
      const int64_t c = layer.channelOf(row, column);
      const double weight = numbers[layer.positionOf(row, column)] * factors[c];
      squares += weight * weight;
      largest = std::max(largest, std::abs(weight));
      energy += energies[c];
      signal += weight * weight * energies[c];
    }
    const double weightStep = 2 * largest / kLevels;
    if (signal > 0)
      shares +=
          std::min((step * step * squares + weightStep * weightStep * energy) / 12 / signal, 1.0);
    ++rows;
  }
  return shares / static_cast<double>(rows);
}

/// A RELU6 must clip no more than it did, and a gate's factors must be exact in 8 bits.
Factors madeFeasible(Factors factors, const ChannelDomain& domain,
                     const std::vector<Observed>& observed) {
  constexpr float kMargin = 1.1F;
  const float largest = std::ranges::max(factors);
  for (size_t c = 0; c < factors.size(); ++c) {
    float& factor = factors[c] /= largest;
    for (const TensorId id : domain.bounded)
      factor = std::min(std::max(factor, kMargin * observed[id].channels[c].most / kBound), 1.0F);
    if (!domain.gates.empty()) factor = std::ceil(factor * kLevels) / kLevels;
  }
  return factors;
}

/// The power of the amplitudes that leaves its readers the least noise. Empty if that gains little.
Factors factorsFor(const ChannelDomain& domain, const Graph& graph,
                   const std::vector<Observed>& observed) {
  const Factors amplitudes = amplitudesOf(domain, observed);
  const auto powerOf = [&](float exponent) {
    Factors factors = amplitudes;
    for (float& factor : factors) factor = std::pow(factor, exponent);
    return madeFeasible(std::move(factors), domain, observed);
  };
  if (domain.readers.empty()) return {};
  const auto noiseWith = [&](const Factors& factors) {
    double noise = 0;
    for (const NodeId id : domain.readers) {
      const Layer layer = Layer::of(graph, graph.nodes[id]).value();
      noise += noiseOf(layer, layer.weights(), observed[layer.input], amplitudes, factors);
    }
    return noise;
  };
  // A gate's new operators round too.
  double least = noiseWith(powerOf(0)) / (domain.gates.empty() ? 1.05 : 2);
  Factors best;
  for (const float exponent : {0.25F, 0.5F, 0.75F, 1.0F}) {
    Factors factors = powerOf(exponent);
    if (const double noise = noiseWith(factors); noise < least)
      std::tie(least, best) = std::pair(noise, std::move(factors));
  }
  return best;
}

class Equalizer {
 public:
  Equalizer(const Graph& graph, Rewriter& rewriter)
      : graph_(graph), rewriter_(rewriter), factors_(graph.tensors.size()) {}

  /// Returns the number of domains that it has changed.
  int64_t run(const std::vector<Observed>& observed, bool passesGates) {
    int64_t changed = 0;
    std::set<NodeId> gates;
    for (const ChannelDomain& domain : findChannelDomains(graph_, observed, passesGates)) {
      const Factors factors = factorsFor(domain, graph_, observed);
      if (factors.empty()) continue;
      ++changed;
      for (const TensorId id : domain.tensors) {
        factors_[id] = factors;
        Tensor renamed = graph_.tensors[id];
        renamed.name = tensorLabel(graph_, id) + std::string(kEqualized);
        rewriter_.declare(id, std::move(renamed));
      }
      gates.insert(domain.gates.begin(), domain.gates.end());
    }
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const Node& node = graph_.nodes[id];
      if (gates.contains(id)) {
        restoreGate(id);
      } else if (const std::optional<Layer> layer = Layer::of(graph_, node)) {
        scaleLayer(id, *layer);
      } else if (const std::optional<size_t> at = constantOperandOf(graph_, node)) {
        scaleConstant(id, *at);
      }
    }
    return changed;
  }

 private:
  float factorOf(TensorId id, int64_t channel) const {
    return factors_[id].empty() ? 1 : factors_[id][channel];
  }

  void scaleLayer(NodeId id, const Layer& layer) {
    RewriterNode node = *rewriter_.node(id);
    if (factors_[layer.input].empty() && factors_[node.output()].empty()) return;
    Value weights = layer.weights().clone();
    const std::span<float> numbers = weights.writable<float>();
    std::vector<float> bias = layer.bias();
    for (int64_t row = 0; row < layer.rows; ++row) {
      const float own = factorOf(node.output(), row);
      for (int64_t column = 0; column < layer.columns(); ++column)
        numbers[layer.positionOf(row, column)] *=
            factorOf(layer.input, layer.channelOf(row, column)) / own;
      bias[row] /= own;
    }
    setConstant(rewriter_, node, layer.weightsAt, weights);
    if (node.input(layer.biasAt) != kNoTensor)
      setConstant(rewriter_, node, layer.biasAt, Value::of({layer.rows}, bias));
    replaceNode(rewriter_, std::move(node));
  }

  void scaleConstant(NodeId id, size_t at) {
    RewriterNode node = *rewriter_.node(id);
    const TensorId other = node.code == Op::Mul ? node.inputs[1 - at] : kNoTensor;
    Factors ratios(
        std::max(factors_[node.output()].size(), other == kNoTensor ? 0 : factors_[other].size()));
    if (ratios.empty()) return;
    for (int64_t c = 0; c < std::ssize(ratios); ++c)
      ratios[c] = (other == kNoTensor ? 1 : factorOf(other, c)) / factorOf(node.output(), c);
    setConstant(rewriter_, node, at,
                compute(Op::Mul, {decodeConstant(graph_, node.inputs[at]),
                                  Value::of({std::ssize(ratios)}, ratios)}));
    replaceNode(rewriter_, std::move(node));
  }

  /// x / s stays, and the gate gets x from a MUL by s.
  void restoreGate(NodeId id) {
    RewriterNode node = *rewriter_.node(id);
    const TensorId scaled = node.inputs[0];
    const auto add = [&](Op code, TensorId operand, const Value& constant, Activation activation,
                         std::string_view role) {
      Tensor result = graph_.tensors[scaled];
      result.name = tensorLabel(graph_, node.output()) + std::string(role);
      const TensorId number = rewriter_.addTensor(makeConstant(result.name + "/y", constant));
      return addNode(rewriter_, withActivation(make(code, {operand, number}), activation),
                     std::move(result), id);
    };
    const TensorId restored =
        add(Op::Mul, scaled, Value::of({std::ssize(factors_[scaled])}, factors_[scaled]),
            Activation::None, kRestored);
    if (node.code == Op::HardSwish) {
      const TensorId sixths =
          add(Op::Add, restored, Value::of<float>({}, {kBound / 2}), Activation::Relu6, kSixths);
      const RewriterNode product =
          make(Op::Mul, {scaled, add(Op::Mul, sixths, Value::of<float>({}, {1 / kBound}),
                                     Activation::None, kGate)});
      std::tie(node.code, node.inputs, node.options) =
          std::tie(product.code, product.inputs, product.options);
    } else {
      node.inputs[0] = restored;
    }
    replaceNode(rewriter_, std::move(node));
  }

  /// As it was.
  const Graph& graph_;
  Rewriter& rewriter_;
  /// By tensor; empty for one that stays.
  std::vector<Factors> factors_;
};

}  // namespace

bool namesGateOperator(std::string_view name) {
  return name.ends_with(kRestored) || name.ends_with(kSixths) || name.ends_with(kGate);
}

PassResult equalize(const Model& model, const Calibration& calibration, bool passesGates) {
  return editGraphs(model, [&](int32_t graph, Rewriter& rewriter) {
    return Equalizer(model.graphs[graph], rewriter).run(calibration.ofGraph(graph), passesGates);
  });
}

}  // namespace cs

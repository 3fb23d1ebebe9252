#include "core/quantize/ranges.h"

#include <algorithm>

#include "core/diagnose/compare/float_operator.h"
#include "core/ir/constant.h"
#include "core/ir/topology.h"
#include "core/passes/operations.h"
#include "core/quantize/layer.h"

namespace cs {
namespace {

constexpr int64_t kLevels = 255;

/// A scalar, or a number for each channel.
bool variesOnlyByChannel(const TensorType& type, int64_t channels) {
  return type.count() == 1 || (type.count() == channels && type.dim(-1) == channels);
}

/// The elementwise operators that alone read the tensor, up to the first result that all of them
/// lead to and that is not linear in it. Empty if there is none.
std::vector<NodeId> readingFunction(const Graph& graph, const Topology& topology, TensorId start,
                                    int64_t channels) {
  constexpr size_t kMostOperators = 6;
  std::vector<NodeId> nodes;
  std::set<TensorId> known{start};
  std::set<NodeId> waiting;
  bool bends = false;
  for (TensorId last = start; nodes.size() < kMostOperators && !topology.isOutput(last);) {
    waiting.insert(topology.readers(last).begin(), topology.readers(last).end());
    const auto next = std::ranges::find_if(waiting, [&](NodeId id) {
      const Node& node = graph.nodes[id];
      return isElementwise(node) && isFloatActivation(graph, node.output()) &&
             std::ranges::all_of(node.inputs, [&](TensorId input) {
               return known.contains(input) ||
                      (isFloatConstant(graph, input) &&
                       variesOnlyByChannel(graph.tensors[input].type, channels));
             });
    });
    if (next == waiting.end()) break;
    const Node& node = graph.nodes[nodes.emplace_back(*next)];
    waiting.erase(next);
    known.insert(last = node.output());
    bends |=
        operatorOf(node).category == Category::Activation || activationOf(node) != Activation::None;
    if (waiting.empty() && bends) return nodes;
  }
  return {};
}

/// What the nodes make of `ramp`, which stands for the tensor. Empty if one of them cannot run.
Value evaluateOn(const Model& model, const Graph& graph, const std::vector<NodeId>& nodes,
                 TensorId start, const Value& ramp) {
  std::map<TensorId, Value> values{{start, ramp}};
  Value result;
  for (const NodeId id : nodes) {
    const Node& node = graph.nodes[id];
    std::vector<Value> operands;
    for (const TensorId input : node.inputs) {
      operands.push_back(
          values.contains(input)
              ? values[input]
              : decodeConstant(graph, input).reshaped({graph.tensors[input].type.count()}));
    }
    const std::vector<Value> results = FloatOperator(model, graph, node).run(std::move(operands));
    if (results.empty()) return {};
    result = values[node.output()] = results[0];
  }
  return result;
}

void stopAtSaturation(const Model& model, const Graph& graph, const std::vector<NodeId>& nodes,
                      TensorId start, std::vector<Range>& ranges) {
  constexpr int64_t kPoints = 257;
  const int64_t channels = std::ssize(ranges);
  Value ramp = Value::allocate({DType::Float32, {kPoints, channels}});
  const std::span<float> xs = ramp.writable<float>();
  for (int64_t at = 0; at < std::ssize(xs); ++at) {
    const int64_t point = at / channels;
    xs[at] = std::lerp(ranges[at % channels].least, ranges[at % channels].most,
                       static_cast<float>(point) / (kPoints - 1));
  }
  const Value result = evaluateOn(model, graph, nodes, start, ramp);
  if (!result || result.count() != ramp.count()) return;
  const std::span<const float> ys = result.as<float>();
  for (int64_t c = 0; c < channels; ++c) {
    Range made{0, 0};
    for (int64_t at = c; at < std::ssize(ys); at += channels) made.widen({ys[at], ys[at]});
    const float tolerance = (made.most - made.least) / (2 * kLevels);
    // The last point, from one end inwards, that gives what the end gives.
    const auto flatUntil = [&](int64_t end, int64_t step) {
      int64_t at = end;
      while (at + step >= 0 && at + step < std::ssize(ys) &&
             std::abs(ys[at + step] - ys[end]) <= tolerance)
        at += step;
      return xs[at];
    };
    const float least = flatUntil(c, channels);
    const float most = flatUntil(c + (kPoints - 1) * channels, -channels);
    // A channel that is flat throughout needs only the end that is nearer to 0.
    const float nearer = std::abs(least) < std::abs(most) ? least : most;
    ranges[c] = least <= most ? Range{least, most} : Range{nearer, nearer};
  }
}

constexpr int64_t kBins = 1024;

Range withLeastError(const std::vector<double>& counts, Range range) {
  constexpr int64_t kStep = kBins / 64;
  const double width = (double{range.most} - range.least) / kBins;
  const auto errorOf = [&](int64_t first, int64_t end) {
    const double step = static_cast<double>(end - first) / kLevels;
    double error = 0;
    for (int64_t bin = 0; bin < kBins; ++bin) {
      const double beyond = bin < first  ? static_cast<double>(first - bin) - 0.5
                            : bin >= end ? static_cast<double>(bin - end) + 0.5
                                         : 0;
      error += counts[bin] * (beyond > 0 ? beyond * beyond : step * step / 12);
    }
    return error;
  };
  const auto zero = static_cast<int64_t>(-range.least / width);
  int64_t first = 0;
  int64_t end = kBins;
  for (bool hasMoved = true; std::exchange(hasMoved, false);) {
    if (end - kStep > zero + 1 && errorOf(first, end - kStep) < errorOf(first, end))
      std::tie(end, hasMoved) = std::pair(end - kStep, true);
    if (first + kStep < zero && errorOf(first + kStep, end) < errorOf(first, end))
      std::tie(first, hasMoved) = std::pair(first + kStep, true);
  }
  return {static_cast<float>(range.least + width * static_cast<double>(first)),
          static_cast<float>(range.least + width * static_cast<double>(end))};
}

}  // namespace

Ranges observedRanges(const Model& model, const Calibration& calibration) {
  Ranges ranges(model);
  ranges.forEach([&](TensorRef tensor, Range& range) {
    if (calibration[tensor].isFinite()) range = calibration[tensor].range();
  });
  return ranges;
}

void stopAtSaturation(const Model& model, Calibration& calibration) {
  for (int32_t index = 0; index < std::ssize(model.graphs); ++index) {
    const Graph& graph = model.graphs[index];
    const Topology topology(graph);
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      Observed& observed = calibration[{index, id}];
      if (!observed.isFinite()) continue;
      const std::vector<NodeId> nodes =
          readingFunction(graph, topology, id, std::ssize(observed.channels));
      if (!nodes.empty()) stopAtSaturation(model, graph, nodes, id, observed.channels);
    }
  }
}

void clipForLeastError(const ModelPtr& model, const Samples& samples, Ranges& ranges) {
  ByTensor<std::vector<double>> histograms(*model);
  ranges.forEach([](TensorRef, Range& range) {
    if (!range.isEmpty()) range.widen({0, 0});
  });
  forEachSample(model, samples, [&](FunctionRef<void(Watch)> run) -> Trial::Conclusion {
    const auto own = std::make_shared<std::map<TensorRef, std::array<uint32_t, kBins>>>();
    run([&](TensorRef tensor, const Value& value) {
      const Range range = ranges[tensor];
      if (range.amplitude() == 0) return Value();
      const float perUnit = kBins / (range.most - range.least);
      std::array<uint32_t, kBins>& counts = (*own)[tensor];
      // Zero is exact in any range, and what lies beyond has been cut on purpose.
      for (const float x : value.as<float>()) {
        if (x != 0 && x >= range.least && x <= range.most)
          ++counts[std::min(static_cast<int64_t>((x - range.least) * perUnit), kBins - 1)];
      }
      return Value();
    });
    return [&histograms, own] {
      for (const auto& [tensor, counts] : *own) {
        histograms[tensor].resize(kBins);
        std::ranges::transform(counts, histograms[tensor], histograms[tensor].begin(), std::plus());
      }
    };
  });
  for (int32_t index = 0; index < std::ssize(model->graphs); ++index) {
    const Graph& graph = model->graphs[index];
    for (const TensorId id : graph.outputs) histograms[{index, id}].clear();
    for (const Node& node : graph.nodes) {
      if (node.code == Op::Rsqrt || node.code == Op::Softmax)
        histograms[{index, node.input(0)}].clear();
    }
  }
  histograms.forEach([&](TensorRef tensor, const std::vector<double>& counts) {
    if (!counts.empty()) ranges[tensor] = withLeastError(counts, ranges[tensor]);
  });
}

void addHeadroom(const Model& model, const Calibration& asObserved, Ranges& ranges) {
  constexpr float kWider = 1.2F;
  for (int32_t index = 0; index < std::ssize(model.graphs); ++index) {
    for (const Node& node : model.graphs[index].nodes) {
      const Activation activation = activationOf(node);
      const bool isBounded = (activation != Activation::None && activation != Activation::Relu) ||
                             node.code == Op::Relu6;
      if (isBounded || node.output() == kNoTensor) continue;
      Range& range = ranges[{index, node.output()}];
      const Range seen = asObserved[{index, node.output()}].range();
      if (range.least == seen.least && range.least < 0) range.least *= kWider;
      if (range.most == seen.most && range.most > 0) range.most *= kWider;
    }
  }
}

}  // namespace cs

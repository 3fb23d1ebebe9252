#include <algorithm>

#include "core/analysis/memory_plan.h"
#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/compute/tensor_statistics.h"
#include "core/diagnose/check/model_check.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

constexpr double kBiasScaleTolerance = 0.02;
constexpr double kUnequalRanges = 16;

double widthOf(const TensorType& type) {
  const IntegerRange range = rangeOf(type.dtype);
  return type.scale() * (static_cast<double>(range.highest) - static_cast<double>(range.lowest));
}

/// Checks the valid operators of one graph.
class GraphCheck {
 public:
  GraphCheck(const ModelFacts& facts, int32_t index, std::vector<Finding>& findings)
      : facts_(facts),
        index_(index),
        graph_(facts.graph(index)),
        topology_(facts.topology(index)),
        findings_(findings),
        isChecked_(graph_.tensors.size()) {}

  void run(const std::stop_token& stop) {
    const std::vector<bool> isLive = liveNodes();
    for (const NodeId id : topology_.order()) {
      throwIfCancelled(stop);
      if (!facts_.types(index_).facts(id).problem.empty()) continue;
      current_ = {index_, id};
      const Node& node = graph_.nodes[id];
      // An invalid operator may have lost its link to the ones before it.
      if (!isLive[id] && facts_.problems().empty())
        report(Finding::Kind::Dead, false, "no output depends on it");
      try {
        for (const TensorId tensor : node.inputs) checkTensor(tensor);
        for (const TensorId tensor : node.outputs) checkTensor(tensor);
        checkBias(node);
        if (node.code == Op::Concatenation) checkRanges(node);
      } catch (const Error& error) {
        report(Finding::Kind::Oddity, false, fmt::format("it was not checked: {}", error.what()));
      }
    }
  }

 private:
  void report(Finding::Kind kind, bool isFault, std::string reason, TensorId tensor = kNoTensor,
              std::vector<Finding::Figure> figures = {}) {
    findings_.push_back(
        {kind, faultIf(isFault), current_, std::move(reason), tensor, std::move(figures)});
  }

  const TensorType& typeOf(TensorId id) const { return graph_.tensors[id].type; }

  std::vector<bool> liveNodes() const {
    std::vector<bool> isLive(graph_.nodes.size());
    const auto need = [&](TensorId tensor) {
      if (const NodeId id = topology_.producer(tensor); id != kNoNode) isLive[id] = true;
    };
    std::ranges::for_each(graph_.outputs, need);
    for (auto id = topology_.order().rbegin(); id != topology_.order().rend(); ++id) {
      const Node& node = graph_.nodes[*id];
      if (operatorOf(node).hasEffects()) isLive[*id] = true;
      if (isLive[*id]) std::ranges::for_each(node.inputs, need);
    }
    return isLive;
  }

  void checkTensor(TensorId id) {
    if (id == kNoTensor || isChecked_[id]) return;
    isChecked_[id] = true;
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.type.isQuantized()) checkScales(id);
    if (!tensor.data || !isFloat(tensor.type.dtype)) return;
    const Value value = decodeConstant(graph_, id);
    const TensorStatistics statistics = statisticsOf(value);
    if (statistics.whole.nans == 0) return;
    report(Finding::Kind::Nan, true,
           fmt::format("the constant '{}' holds {} NaN, the first at {}", tensorLabel(graph_, id),
                       statistics.whole.nans,
                       formatShape(unravel(statistics.nanPositions[0], value.shape()))),
           id, {{"count", static_cast<double>(statistics.whole.nans)}});
  }

  void checkScales(TensorId id) {
    const std::vector<float>& scales = typeOf(id).quantization->scales;
    const auto isAbsurd = [](float scale) { return !std::isfinite(scale) || scale < 0; };
    auto bad = std::ranges::find_if(scales, isAbsurd);
    if (bad == scales.end()) bad = std::ranges::find(scales, 0.0F);
    if (bad == scales.end()) return;
    // Quantizers give scale 0 to a channel of zeros, and to indices that they leave alone.
    const bool isFault = isAbsurd(*bad) || (elementSize(typeOf(id).dtype) <= 2 &&
                                            (!graph_.tensors[id].data || erasesWeights(id)));
    report(
        Finding::Kind::Scale, isFault,
        fmt::format("'{}' has the scale {}{}", tensorLabel(graph_, id), *bad,
                    scales.size() > 1 ? fmt::format(" in channel {}", bad - scales.begin()) : ""),
        id, {{"scale", *bad}, {"channel", static_cast<double>(bad - scales.begin())}});
  }

  bool erasesWeights(TensorId id) const {
    const Value value = decodeConstant(graph_, id);
    const TensorType& type = value.type();
    const AxisSplit channels = type.channels();
    for (int64_t i = 0; i < value.count(); ++i) {
      const int64_t channel = i / channels.inner % channels.size;
      if (type.scale(channel) == 0 &&
          numberAt(value, i) != static_cast<double>(type.zeroPoint(channel))) {
        return true;
      }
    }
    return false;
  }

  void checkBias(const Node& node) {
    const OpEntry& entry = operatorOf(node);
    if (!entry.has(Trait::IsLinearLayer)) return;
    const TensorId input = node.input(entry.find(OperandKind::Data));
    const TensorId filter = node.input(entry.find(OperandKind::Weights));
    const TensorId bias = node.input(entry.find(OperandKind::Bias));
    for (const TensorId id : {input, filter, bias, node.output()}) {
      if (id == kNoTensor || !typeOf(id).isQuantized()) return;
    }
    if (!graph_.tensors[bias].data) return;
    const TensorType& weights = typeOf(filter);
    const Value biases = decodeConstant(graph_, bias);
    if (weights.isPerChannel() && std::ssize(weights.quantization->scales) != biases.count())
      return;

    double worstSteps = -1;
    std::string worst;
    for (int64_t channel = 0; channel < biases.count(); ++channel) {
      const double wanted = double{typeOf(input).scale()} * weights.scale(channel);
      const double stated = biases.type().scale(channel);
      const double gap = std::abs(stated - wanted);
      const double steps =
          gap * std::abs(numberAt(biases, channel)) / typeOf(node.output()).scale();
      if (!(gap > kBiasScaleTolerance * wanted && steps > worstSteps)) continue;
      worstSteps = steps;
      worst = fmt::format(
          "the bias scale of channel {} is {:.4g}, where input times weight scale is {:.4g}, which "
          "moves the result by {:.1f} steps",
          channel, stated, wanted, steps);
    }
    if (!worst.empty())
      report(Finding::Kind::BiasScale, worstSteps > 1, worst, bias, {{"steps", worstSteps}});
  }

  void checkRanges(const Node& node) {
    const TensorType& result = typeOf(node.output());
    if (!result.isQuantized()) return;
    for (TensorId id : node.inputs) {
      // Converters bring each operand to the result's scale first.
      const NodeId producer = topology_.producer(id);
      if (producer != kNoNode && graph_.nodes[producer].code == Op::Quantize)
        id = graph_.nodes[producer].input(0);
      if (!graph_.hasTensor(id) || !typeOf(id).isQuantized()) continue;
      if (!(widthOf(result) > kUnequalRanges * widthOf(typeOf(id)))) continue;
      report(Finding::Kind::ConcatRange, false,
             fmt::format("'{}' spans {:.4g} and the result {:.4g}, which leaves it {:.0f} of the "
                         "result's levels",
                         tensorLabel(graph_, id), widthOf(typeOf(id)), widthOf(result),
                         std::ceil(widthOf(typeOf(id)) / result.scale())),
             id, {{"span", widthOf(typeOf(id))}, {"result_span", widthOf(result)}});
      return;
    }
  }

  const ModelFacts& facts_;
  int32_t index_;
  const Graph& graph_;
  const Topology& topology_;
  std::vector<Finding>& findings_;
  std::vector<bool> isChecked_;
  NodeRef current_;
};

}  // namespace

std::vector<Finding> checkFile(const ModelFacts& facts, const std::stop_token& stop,
                               std::optional<Target> target) {
  std::vector<Finding> findings = facts.problems();
  std::ranges::copy(facts.warnings(), std::back_inserter(findings));
  for (int32_t graph = 0; graph < std::ssize(facts.model().graphs); ++graph)
    GraphCheck(facts, graph, findings).run(stop);
  std::ranges::move(overlapsInStoredPlan(facts, stop), std::back_inserter(findings));
  if (target || facts.model().format == Format::Tflite) {
    for (const Obstacle& each : obstaclesTo(target.value_or(Target::Tflite), facts.model(), stop)) {
      // Few apps choose the reference kernels.
      if (target || each.kernels != kernels::kReference)
        findings.push_back({Finding::Kind::Target, faultIf(target && each.isFault()), each.node,
                            each.node ? verdictOn("it", each) : each.message});
    }
  }
  std::ranges::stable_sort(findings, {}, &Finding::node);
  return findings;
}

}  // namespace cs

#include <algorithm>

#include "core/analysis/memory_plan.h"
#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/compute/tensor_statistics.h"
#include "core/diagnose/check/model_check.h"
#include "core/diagnose/check/range_check.h"
#include "core/diagnose/check/state_check.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"
#include "core/targets/micro_arena.h"

namespace cs {
namespace {

/// Checks the valid operators of one graph.
class GraphCheck {
 public:
  GraphCheck(const ModelFacts& facts, int32_t index, std::vector<Finding>& findings)
      : facts_(facts),
        index_(index),
        graph_(facts.graph(index)),
        topology_(facts.topology(index)),
        paths_(facts, index),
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
        std::ranges::move(checkRanges(facts_, paths_, current_), std::back_inserter(findings_));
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
    const bool isUsed = paths_.isAlwaysUsed(id);
    report(Finding::Kind::Nan, isUsed,
           fmt::format(
               "the constant '{}' {}{}", tensorLabel(graph_, id),
               value.count() == 1
                   ? "is NaN"
                   : fmt::format("holds {} NaN, the first at {}", statistics.whole.nans,
                                 formatShape(unravel(statistics.nanPositions[0], value.shape()))),
               isUsed ? "" : ". That does no harm unless an input selects it"),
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

  const ModelFacts& facts_;
  int32_t index_;
  const Graph& graph_;
  const Topology& topology_;
  ValuePaths paths_;
  std::vector<Finding>& findings_;
  std::vector<bool> isChecked_;
  NodeRef current_;
};

void checkArena(const Model& model, const Device& device, const std::stop_token& stop,
                std::vector<Finding>& findings) try {
  const MicroArena arena = microArena(model, device.kernels, stop);
  if (!device.budget || arena.total <= *device.budget) return;
  findings.push_back({Finding::Kind::Target,
                      Finding::Severity::Fault,
                      {},
                      "The model does not fit: " + excessOver(*device.budget, model, arena),
                      kNoTensor,
                      {{"arena", static_cast<double>(arena.total)},
                       {"budget", static_cast<double>(*device.budget)}}});
} catch (const Error& error) {
  findings.push_back({Finding::Kind::Target,
                      Finding::Severity::Fault,
                      {},
                      verdictOn("the model", {kernels::kMicro, error.what()})});
}

}  // namespace

std::vector<Finding> checkFile(const ModelFacts& facts, const std::stop_token& stop,
                               std::optional<Target> target, const Device& device) {
  std::vector<Finding> findings = facts.problems();
  std::ranges::copy(facts.warnings(), std::back_inserter(findings));
  for (int32_t graph = 0; graph < std::ssize(facts.model().graphs); ++graph)
    GraphCheck(facts, graph, findings).run(stop);
  std::ranges::move(findUnsetState(facts), std::back_inserter(findings));
  std::ranges::move(overlapsInStoredPlan(facts, stop), std::back_inserter(findings));
  if (target || facts.model().format == Format::Tflite) {
    for (const Obstacle& each : obstaclesTo(target.value_or(Target::Tflite), facts.model(), stop)) {
      // Few apps choose the reference kernels.
      if (target || each.kernels != kernels::kReference)
        findings.push_back({Finding::Kind::Target, faultIf(target && each.isFault()), each.node,
                            each.node ? verdictOn("it", each) : each.message});
    }
  }
  if (target == Target::Micro && facts.problems().empty())
    checkArena(facts.model(), device, stop, findings);
  std::ranges::stable_sort(findings, {}, &Finding::node);
  return findings;
}

}  // namespace cs

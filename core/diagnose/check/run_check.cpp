#include "core/diagnose/check/run_check.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/real_reader.h"
#include "core/compute/tensor_statistics.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"
#include "core/run/bad_values.h"

namespace cs {
namespace {

constexpr double kHeavySaturation = 0.25;
constexpr int64_t kFewestForShare = 16;

}  // namespace

void RunCheck::afterOperator(const OperatorEvent& event) {
  if (hasRun_.insert(event.node).second) order_.push_back(event.node);
  // What comes out of a subgraph started at an operator inside it.
  if (operatorOf(facts_.node(event.node)).has(Trait::CallsSubgraphs)) return;
  for (const Value& result : event.outputs) {
    if (!result) continue;
    if (result.type().isQuantized()) checkSaturation(event, result);
    if (holdsBadValue(result)) checkFloats(event, result);
  }
}

void RunCheck::checkFloats(const OperatorEvent& event, const Value& result) {
  struct Search {
    BadValue value;
    Finding::Kind kind;
    std::string_view what;
  };
  constexpr Search kSearches[] = {
      {BadValue::Nan, Finding::Kind::Nan, "NaN"},
      {BadValue::Infinity, Finding::Kind::Infinity, "infinity"},
      {BadValue::BeyondFloat16, Finding::Kind::Float16, "a value beyond float16's 65504"}};
  const auto isComputed = [&, graph = event.node.graph](TensorId id) {
    return !facts_.isConstant({graph, id}) &&
           !(graph == entry_ && facts_.topology(graph).isInput(id));
  };
  for (const auto& [value, kind, what] : kSearches) {
    if (reported_.contains({kind, event.node})) continue;
    const int64_t position = findStart(value, event, result, isComputed, kindsSeen_.contains(kind));
    if (position < 0) continue;
    report(kind, true, event.node,
           fmt::format("{} starts here: {}", what, describeElement(event, result, position)));
  }
}

void RunCheck::checkSaturation(const OperatorEvent& event, const Value& result) {
  const Node& node = facts_.node(event.node);
  const OpEntry& entry = operatorOf(node);
  // Activations saturate by design, and the rest pass on what they are given.
  if (result.count() < kFewestForShare || entry.category == Category::Activation ||
      entry.category == Category::Pooling || entry.has(Trait::MovesData)) {
    return;
  }
  const double share = saturatedShare(result);
  if (share < kHeavySaturation) return;
  const bool endsAtSix = std::abs(statisticsOf(result).whole.max - 6) <= result.type().scale();
  if (endsAtSix) return;
  report(Finding::Kind::Saturation, false, event.node,
         fmt::format("{:.0f}% of its result lies at an end of the {} range", 100 * share,
                     nameOf(result.dtype())));
}

void RunCheck::runFailed(NodeRef node, const std::string& message) {
  const bool isOurLimit = node.node != kNoNode && !operatorOf(facts_.node(node)).canRun();
  const std::string label = node.node == kNoNode ? "" : nodeLabel(facts_.model(), node) + ": ";
  const std::string reason = message.substr(message.starts_with(label) ? label.size() : 0);
  findings_.push_back({Finding::Kind::RunFailed, faultIf(hasRealInputs_ && !isOurLimit),
                       node.node == kNoNode ? std::nullopt : std::optional(node),
                       reason + "; the run ends here, so later values are not checked"});
}

void RunCheck::checkOutputs(const std::vector<Value>& unchanged, bool inputsVaried) {
  for (size_t i = 0; i < unchanged.size(); ++i) {
    const Value& output = unchanged[i];
    if (!output || !isNumeric(output.dtype())) continue;
    const Statistics range = statisticsOf(output).whole;
    if (inputsVaried) {
      reportOutput(i, "is the same for every record");
    } else if (output.count() > 1 && range.min == range.max && range.nans + range.infinities == 0) {
      reportOutput(i, fmt::format("is {:.6g} in every element", range.min));
    }
  }
}

void RunCheck::reportOutput(size_t index, std::string_view text) {
  const TensorId id = facts_.graph(entry_).outputs[index];
  const NodeId producer = facts_.topology(entry_).producer(id);
  if (producer == kNoNode) return;
  report(Finding::Kind::ConstantOutput, false, {entry_, producer},
         fmt::format("the output '{}' {}", tensorLabel(facts_.graph(entry_), id), text));
}

void RunCheck::report(Finding::Kind kind, bool isFault, NodeRef node, const std::string& text) {
  if (!reported_.emplace(kind, node).second) return;
  kindsSeen_.insert(kind);
  const std::string where = !hasRealInputs_   ? " (on random inputs)"
                            : record_.empty() ? ""
                                              : " (" + printable(record_) + ")";
  findings_.push_back({kind, faultIf(isFault && hasRealInputs_), node, text + where});
}

}  // namespace cs

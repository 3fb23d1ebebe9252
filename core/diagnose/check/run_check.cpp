#include "core/diagnose/check/run_check.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/compute/real_reader.h"
#include "core/compute/tensor_statistics.h"
#include "core/diagnose/check/storage_check.h"
#include "core/ops/registry.h"
#include "core/run/bad_values.h"

namespace cs {

void RunCheck::afterOperator(const OperatorEvent& event) {
  if (hasRun_.insert(event.node).second) order_.push_back(event.node);
  // What comes out of a subgraph started at an operator inside it.
  if (operatorOf(facts_.node(event.node)).has(Trait::CallsSubgraphs)) return;
  const ValuePaths& paths = paths_[event.node.graph];
  if (std::optional<Finding> loss = checkStorage(facts_, paths, event)) report(std::move(*loss));
  for (size_t i = 0; i < event.outputs.size(); ++i) {
    const Value& result = event.outputs[i];
    if (!result || !holdsBadValue(result)) continue;
    checkFloats(event, result);
    isNanUsed_ |= paths.isAlwaysUsed(facts_.node(event.node).outputs[i]) &&
                  holdsBadValue(result, BadValue::Nan);
  }
}

void RunCheck::runFinished(const Model& /*model*/, int32_t /*graph*/,
                           std::span<const Value> /*outputs*/) {
  if (isNanUsed_) return;
  for (Finding& finding : findings_) {
    if (finding.kind != Finding::Kind::Nan ||
        paths_[finding.node->graph].isAlwaysUsed(facts_.node(*finding.node).output()))
      continue;
    finding.severity = Finding::Severity::Warning;
    finding.reason += ". It may be meant, since a later operator leaves it out";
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
    report({kind, Finding::Severity::Fault, event.node,
            fmt::format("{} starts here: {}", what, describeElement(event, result, position))});
  }
}

void RunCheck::runFailed(NodeRef node, const std::string& message) {
  const bool isOurLimit = node.node != kNoNode && !operatorOf(facts_.node(node)).canRun();
  const std::string label = node.node == kNoNode ? "" : nodeLabel(facts_.model(), node) + ": ";
  const std::string reason = message.substr(message.starts_with(label) ? label.size() : 0);
  findings_.push_back({Finding::Kind::RunFailed, faultIf(!isOurLimit),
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
  report({Finding::Kind::ConstantOutput, Finding::Severity::Warning, NodeRef{entry_, producer},
          fmt::format("the output '{}' {}", tensorLabel(facts_.graph(entry_), id), text)});
}

void RunCheck::report(Finding finding) {
  if (!reported_.emplace(finding.kind, *finding.node).second) return;
  kindsSeen_.insert(finding.kind);
  findings_.push_back(std::move(finding));
}

}  // namespace cs

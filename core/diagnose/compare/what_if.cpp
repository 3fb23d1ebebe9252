#include "core/diagnose/compare/what_if.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/diagnose/compare/mended_run.h"
#include "core/diagnose/match/alignment.h"

namespace cs {
namespace {

/// Halving the noise's energy is an improvement.
constexpr double kNotableDb = 3;

std::string describeDb(double db) {
  return db >= kExactDb ? "exact" : fmt::format("{:.1f} dB", db);
}

double worstOf(const std::vector<ErrorSums>& parts) {
  double worst = parts.empty() ? -kExactDb : kExactDb;
  for (const ErrorSums& part : parts) worst = std::min(worst, part.sqnr());
  return worst;
}

/// Whether a fault reaches one of the ends on a way that avoids the operator.
bool leavesAFault(const DataFlow& flow, const Comparison& comparison) {
  std::vector<bool> isSpoilt(flow.graph().tensors.size());
  for (const ComparedTensor& each : comparison.tensors)
    isSpoilt[each.match.tensor] = each.fault.has_value();
  for (const TensorId id : flow.computed()) {
    const auto spoils = [&](TensorId input) { return isSpoilt[input]; };
    isSpoilt[id] =
        flow.topology().producer(id) != comparison.whatIf->node &&
        (isSpoilt[id] || std::ranges::any_of(flow.dataInputs(*flow.producer(id)), spoils));
  }
  return std::ranges::any_of(comparison.whatIf->ends, [&](const WhatIf::End& end) {
    return isSpoilt[comparison.tensors[end.row].match.tensor];
  });
}

}  // namespace

WhatIf askWhatIf(const DataFlow& flow, const Comparison& comparison, NodeId node) {
  const std::optional<size_t> own = comparison.rowOf(node);
  require(own && comparison.tensors[*own].isMeasured() &&
              !comparison.tensors[*own].match.alignment.isExcerpt(),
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
    if (!follows[each.match.tensor] || !each.isMeasured()) continue;
    last = row;
    if (flow.topology().isOutput(each.match.tensor)) watch(row);
  }
  if (whatIf.ends.empty()) watch(last);
  return whatIf;
}

void addWhatIf(const DataFlow& flow, Runner& runner, const RecordValues& record,
               Comparison& comparison) {
  Mends mends;
  for (size_t row = 0; row < comparison.tensors.size(); ++row) {
    const ComparedTensor& each = comparison.tensors[row];
    const Value& reference = record.tensors[row].reference;
    if (each.node == comparison.whatIf->node && reference)
      mends.emplace(each.match.tensor, [&](const Value&) { return reference; });
  }
  const Trace trace = runMended(flow, runner, record.inputs, mends);
  for (WhatIf::End& end : comparison.whatIf->ends) {
    const TensorPair& pair = comparison.tensors[end.row].match;
    const Value own = excerptOf(trace[pair.tensor], pair.alignment);
    const auto& [plain, local, wanted] = record.tensors[end.row];
    if (!own || !wanted || own.shape() != wanted.shape()) continue;
    end.error.add(own, wanted);
    addParts(end.partsBefore, errorsByPart(flow, pair.tensor, plain, wanted));
    addParts(end.partsAfter, errorsByPart(flow, pair.tensor, own, wanted));
  }
}

void judgeWhatIf(const DataFlow& flow, Comparison& comparison) {
  WhatIf& whatIf = *comparison.whatIf;
  // The end that is left worst off speaks for all.
  const WhatIf::End& end = *std::ranges::min_element(
      whatIf.ends, {}, [](const WhatIf::End& each) { return worstOf(each.partsAfter); });
  const double before = worstOf(end.partsBefore);
  const double after = worstOf(end.partsAfter);
  const bool improves = after >= before + kNotableDb;
  const bool passes = after >= comparison.leastDb() && !leavesAFault(flow, comparison);
  whatIf.recovers = passes && improves;
  const std::string_view outcome = whatIf.recovers ? "recovers"
                                   : passes        ? "stays within rounding noise"
                                   : improves      ? "improves, but does not recover"
                                                   : "does not recover";
  const TensorId id = comparison.tensors[end.row].match.tensor;
  whatIf.verdict = fmt::format(
      "With the reference's result in place of {}, the {} '{}' {}: {} goes from {} to {}.",
      nodeLabel(flow.model(), {flow.index(), whatIf.node}),
      flow.topology().isOutput(id) ? "output" : "last matched tensor",
      tensorLabel(flow.graph(), id), outcome,
      end.partsAfter.size() > 1 ? "its worst part" : "its SQNR", describeDb(before),
      describeDb(after));
}

}  // namespace cs

#include "core/workspace/session_commands.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/report/culprit_export.h"
#include "core/diagnose/report/tables.h"
#include "core/format/dispatch_options.h"
#include "core/passes/extraction.h"
#include "core/passes/save_plan.h"
#include "core/workspace/file_uses.h"

namespace cs {
namespace {

/// As the debugger has them, edits included; otherwise from a run of their own.
std::vector<Value> currentValues(Session& session, const std::vector<TensorRef>& tensors) {
  std::vector<Value> values;
  for (const TensorRef tensor : tensors) values.push_back(session.value(tensor));
  if (std::ranges::all_of(values, [](const Value& value) { return bool(value); })) return values;
  const SessionState& state = session.state();
  require(state.inputs.problem.empty(), "{}", state.inputs.problem);
  const TrialSetup setup{.records = singleRecord(state.inputs.values),
                         .signature = state.signature,
                         .options = state.options,
                         .stop = session.stopToken()};
  return runUntilKnown(session.facts().sharedModel(), tensors, setup).values;
}

}  // namespace

void runToFirstNan(Session& session) {
  const Breakpoint onNan{.condition = Breakpoint::Condition::Nan};
  std::vector<Breakpoint> breakpoints = session.state().breakpoints;
  if (std::ranges::count(breakpoints, onNan) == 0) breakpoints.push_back(onNan);
  session.setBreakpoints(std::move(breakpoints));
  session.restart();
  session.resume({});
}

void requireNotOpen(const SessionState& state, const std::vector<std::string>& paths,
                    const std::string& reference) {
  FileUses uses{state.path, reference, state.inputs.request.sources, state.hooksPath};
  for (const std::string& path : paths) uses.outputs.push_back({path});
  requireSafeOutputs(uses);
}

std::string saveCut(Session& session, const Selection& selection, const std::string& path) {
  requireNotOpen(session.state(), cutFiles(path));
  const Cut cut = cutOut(session.facts(), selection.graph, selection.nodes);
  const SavePlan plan = planSave(withDispatchMetadata(cut.model, session.facts().model()), path);
  carryOut(plan);
  std::string remark = "Saved " + fileNameOf(path);
  try {
    remark += ", and its input values as " +
              fileNameOf(saveCutInputs(cut, currentValues(session, cut.inputs), path));
  } catch (const Error& error) {
    remark += fmt::format(", without input values: {}", error.what());
  }
  for (const std::string& notice : plan.notices) remark += "; " + notice;
  return remark;
}

void publishNoise(Session& session, const Comparison& comparison) {
  const double floor = chartFloorDb(comparison);
  for (const bool isLocal : {true, false}) {
    std::vector<double> noises(comparison.comparedGraph().nodes.size(), NAN);
    for (const ComparedTensor& each : comparison.tensors) {
      const double db =
          isLocal ? each.localDb : each.accumulated.measure(Measure::Sqnr).value_or(0);
      noises[each.node] = std::fmax(noises[each.node], 0 - std::clamp(std::round(db), 0.0, floor));
    }
    for (NodeId node = 0; node < std::ssize(noises); ++node) {
      session.publish({isLocal ? "Local noise, dB" : "Total noise, dB",
                       {comparison.graph, node},
                       noises[node]});
    }
  }
}

}  // namespace cs

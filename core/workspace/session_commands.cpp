#include "core/workspace/session_commands.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/report/culprit_export.h"
#include "core/ops/decoded_weights.h"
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
  TrialSetup setup = session.trialSetup();
  setup.record = session.state().inputs.record;
  if (const std::string key = signatureOfGraph(session.facts().model(), tensors[0].graph);
      !key.empty() && tensors[0].graph != session.state().entry.graph)
    setup = {.signature = key, .options = setup.options, .stop = setup.stop};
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

void resumeByCards(Session& session, const Goal& goal) {
  using Kind = Goal::Kind;
  const auto isAtDecoder = [&] {
    const NodeRef next = session.state().run.current();
    const ModelFacts& facts = session.facts();
    return next.node != kNoNode &&
           storedWeightsOf(facts.graph(next.graph), facts.topology(next.graph),
                           facts.node(next).output()) != kNoTensor;
  };
  if (goal.kind == Kind::StepOver || goal.kind == Kind::StepInto) {
    if (session.state().run.phase == RunStatus::Phase::Idle) session.restart();
    while (isAtDecoder()) {
      session.resume({Kind::StepOver});
      session.advance();
      if (session.state().run.stop.reason != Stop::Reason::Goal ||
          session.stopToken().stop_requested())
        return;
    }
  }
  session.resume(goal);
  if (goal.kind != Kind::StepBack) return;
  for (session.advance();
       isAtDecoder() && session.state().run.position > 0 && !session.stopToken().stop_requested();
       session.advance())
    session.resume(goal);
}

void requireNotOpen(const SessionState& state, const std::vector<std::string>& paths) {
  const std::string reference = state.referenceSource.isFile() ? state.referenceSource.path : "";
  FileUses uses{state.path, reference, state.inputs.request.files(), state.hooksPath};
  uses.rules = state.rulesPath;
  for (const std::string& path : paths) uses.outputs.push_back({path});
  requireSafeOutputs(uses);
}

void toggleBreakpointAtToken(Session& session, int64_t position) {
  std::vector<Breakpoint> breakpoints = session.state().breakpoints;
  if (std::erase_if(breakpoints, [&](const Breakpoint& each) { return each.token == position; }) ==
      0)
    breakpoints.push_back({.token = position});
  session.setBreakpoints(std::move(breakpoints));
}

std::string saveCut(Session& session, const Cut& cut, const std::string& path) {
  requireNotOpen(session.state(), cutFiles(path));
  const SavePlan plan = planSave(cut.model, path);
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

}  // namespace cs

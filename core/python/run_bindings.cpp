// The debugger's run, its breakpoints and its hooks.

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/python/bindings.h"
#include "core/python/script_hooks.h"
#include "core/python/session_handle.h"

namespace cs {
namespace {

/// Returns whether there is more to do. The loop is Python's, so that it can be interrupted.
bool advance(SessionHandle& handle) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  session->advance(std::chrono::milliseconds(50));
  throwIfCancelled(session->stopToken());
  if (session->isRunning()) return true;
  const Stop& stop = session->state().run.stop;
  require(stop.reason != Stop::Reason::Error, "{}", stop.message);
  return false;
}

void restart(SessionHandle& handle, bool keepsState, const py::object& setNext) {
  SessionUse(handle)->restart(keepsState, setNext.is_none() ? std::function<void()>() : setNext);
}

/// For a token, `node` is its position.
void resume(SessionHandle& handle, const std::string& kind, int32_t graph, NodeId node) {
  const SessionUse session(handle);
  Goal goal{.node = {graph, node}};
  if (kind == "over") goal.kind = Goal::Kind::StepOver;
  if (kind == "into") goal.kind = Goal::Kind::StepInto;
  if (kind == "out") goal.kind = Goal::Kind::StepOut;
  if (kind == "operator") goal.kind = Goal::Kind::Operator;
  if (kind == "back") goal = {.kind = Goal::Kind::StepBack};
  if (kind == "token") goal = {.kind = Goal::Kind::Token, .position = node};
  session->resume(goal);
}

py::tuple statusOf(SessionHandle& handle) {
  const RunStatus& run = SessionUse(handle)->state().run;
  return py::make_tuple(run.current().graph, run.current().node, toPython(run.stop.message),
                        run.stop.reason == Stop::Reason::Hook);
}

void addBreakpoint(SessionHandle& handle, int32_t graph, NodeId node, const py::dict& fields) {
  using Condition = Breakpoint::Condition;
  const SessionUse session(handle);
  Breakpoint added{.operatorType = utf8Of(fields["opcode"]),
                   .namePattern = utf8Of(fields["name"]),
                   .condition = choose<Condition>("on", fields["on"],
                                                  {{"before", Condition::Before},
                                                   {"after", Condition::After},
                                                   {"nan", Condition::Nan},
                                                   {"inf", Condition::Infinity},
                                                   {"fp16", Condition::BeyondFloat16},
                                                   {"saturation", Condition::Saturated}}),
                   .share = fields["share"].cast<double>(),
                   .expression = utf8Of(fields["condition"]),
                   .firstHit = fields["first_hit"].cast<int64_t>()};
  if (node != kNoNode) added.node = {graph, node};
  if (!fields["token"].is_none()) added.token = fields["token"].cast<int64_t>();
  if (!added.expression.empty()) added.condition = Condition::Python;
  std::vector<Breakpoint> breakpoints = session->state().breakpoints;
  breakpoints.push_back(std::move(added));
  session->setBreakpoints(std::move(breakpoints));
}

py::list publishedOf(SessionHandle& handle) {
  py::list entries;
  for (const auto& [name, metric] : SessionUse(handle)->state().metrics) {
    for (const auto& [node, number] : *metric)
      entries.append(py::make_tuple(toPython(name), node.graph, node.node, number));
  }
  return entries;
}

void attachScript(SessionHandle& handle, const py::object& script) {
  SessionUse(handle)->setHooks(makeHooks(handle.caller, RunKind::Debugged, [&] { return script; }));
}

}  // namespace

void bindRuns(SessionClass& sessions) {
  using Handle = SessionHandle&;
  sessions.def("restart", &restart)
      .def("resume", &resume)
      .def("advance", &advance)
      .def("pause", [](Handle handle) { SessionUse(handle)->pause(); })
      .def("stop", [](Handle handle) { SessionUse(handle)->stop(); })
      .def("status", &statusOf)
      .def("value",
           [](Handle handle, int32_t graph, TensorId tensor) {
             return valueOrNone(SessionUse(handle)->value({graph, tensor}));
           })
      .def("replace",
           [](Handle handle, int32_t graph, TensorId tensor, const Value& value) {
             SessionUse(handle)->replaceValue({graph, tensor}, value);
           })
      .def("undo_replace", [](Handle handle) { SessionUse(handle)->undoReplacement(); })
      .def("add_breakpoint", &addBreakpoint)
      .def("clear_breakpoints", [](Handle handle) { SessionUse(handle)->setBreakpoints({}); })
      .def("attach_file",
           [](Handle handle, const std::string& path) { SessionUse(handle)->attachHooks(path); })
      .def("attach_script", &attachScript)
      .def("published", &publishedOf);
}

}  // namespace cs

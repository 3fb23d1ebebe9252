#include <algorithm>

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/inputs/input_words.h"
#include "core/passes/optimize.h"
#include "core/passes/save_plan.h"
#include "core/python/bindings.h"
#include "core/python/script_hooks.h"
#include "core/python/session_handle.h"

namespace cs {
namespace {

/// The session, for one call. It keeps other threads out, also while the GIL is released.
class Use {
 public:
  explicit Use(SessionHandle& handle) : handle_(handle), previous_(handle.thread) {
    require(handle.session != nullptr, "the model is closed");
    require(previous_ == std::thread::id() || previous_ == std::this_thread::get_id(),
            "another thread is using the model");
    handle.thread = std::this_thread::get_id();
  }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use() { handle_.thread = previous_; }

  Session* operator->() const { return handle_.session; }

 private:
  SessionHandle& handle_;
  std::thread::id previous_;
};

std::unique_ptr<SessionHandle> openSession(const std::string& path, const std::string& signature) {
  auto handle = std::make_unique<SessionHandle>();
  handle->caller = std::make_shared<PythonCaller>(PythonCaller::Host());
  Session::Listener listener;
  listener.printed = [](const std::string& text, bool) {
    const py::gil_scoped_acquire gil;
    py::module_::import("sys").attr("stderr").attr("write")(toPython(text));
  };
  handle->owned = std::make_unique<Session>(
      [&](Session&) { return makePythonWith(handle->caller); }, std::move(listener));
  handle->session = handle->owned.get();
  const py::gil_scoped_release unlocked;
  handle->session->open(path);
  if (!signature.empty()) handle->session->setSignature(signature);
  return handle;
}

void closeSession(SessionHandle& handle) {
  if (!handle.session) return;
  require(handle.thread == std::thread::id(),
          "the model is in use, and cannot be closed from here");
  handle.session = nullptr;
  handle.owned.reset();
}

/// Returns whether there is more to do. The loop is Python's, so that it can be interrupted.
bool advance(SessionHandle& handle) {
  const Use session(handle);
  const py::gil_scoped_release unlocked;
  session->advance(std::chrono::milliseconds(50));
  throwIfCancelled(session->stopToken());
  if (session->isRunning()) return true;
  const Stop& stop = session->state().run.stop;
  require(stop.reason != Stop::Reason::Error, "{}", stop.message);
  return false;
}

void resume(SessionHandle& handle, const std::string& kind, int32_t graph, NodeId node) {
  const Use session(handle);
  Goal goal{.node = {graph, node}};
  if (kind == "over") goal.kind = Goal::Kind::StepOver;
  if (kind == "into") goal.kind = Goal::Kind::StepInto;
  if (kind == "out") goal.kind = Goal::Kind::StepOut;
  if (kind == "operator") goal.kind = Goal::Kind::Operator;
  if (kind == "back") goal = {.kind = Goal::Kind::StepBack};
  session->resume(goal);
}

py::tuple statusOf(SessionHandle& handle) {
  const RunStatus& run = Use(handle)->state().run;
  return py::make_tuple(run.current().graph, run.current().node, toPython(run.stop.message),
                        run.stop.reason == Stop::Reason::Hook);
}

void setInputs(SessionHandle& handle, const py::list& values, const py::list& files) {
  const Use session(handle);
  if (files.empty()) {
    std::vector<Value> arrays;
    for (const py::handle value : values) arrays.push_back(value.cast<Value>());
    session->setInputValues(arrays);
  } else {
    InputRequest request;
    for (const py::handle file : files)
      request.sources.push_back(parseInputSource(file.cast<std::string>()));
    session->setInputs(std::move(request));
  }
}

bool isCurrent(SessionHandle& handle, const ModelHandle& model) {
  return handle.session && Use(handle)->facts().sharedModel() == model.model;
}

void addBreakpoint(SessionHandle& handle, int32_t graph, NodeId node, const std::string& opcode,
                   const std::string& condition) {
  const Use session(handle);
  std::vector<Breakpoint> breakpoints = session->state().breakpoints;
  breakpoints.push_back({.operatorType = opcode, .expression = condition});
  if (node != kNoNode) breakpoints.back().node = {graph, node};
  if (!condition.empty()) breakpoints.back().condition = Breakpoint::Condition::Python;
  session->setBreakpoints(std::move(breakpoints));
}

py::list publishedOf(SessionHandle& handle) {
  py::list entries;
  for (const auto& [name, metric] : Use(handle)->state().metrics) {
    for (const auto& [node, number] : *metric)
      entries.append(py::make_tuple(toPython(name), node.graph, node.node, number));
  }
  return entries;
}

OptimizeRequest requestOf(const py::tuple& names, const py::dict& arguments) {
  OptimizeRequest request{.isBare = true};
  for (const py::handle each : names) {
    const std::string name = utf8Of(each);
    if (name == "simplify") {
      request.simplifies = true;
    } else if (name == "O1") {
      request.isO1 = true;
    } else {
      request.passes.push_back(&findPass(name));
    }
  }
  for (const auto [key, value] : arguments) {
    const std::string name = utf8Of(key);
    if (name == "fixed_shapes") {
      request.settings.hasFixedShapes = true;
      continue;
    }
    const auto takesIt = [&](const PassDef& pass) {
      return std::ranges::count(pass.parameters, name, &PassParameter::name) > 0;
    };
    require(std::ranges::any_of(allPasses(), takesIt), "no pass has a parameter '{}'", name);
    request.settings.arguments[name] = utf8Of(value);
  }
  return request;
}

int64_t applyNamedPasses(SessionHandle& handle, const py::tuple& names, const py::dict& arguments) {
  const Use session(handle);
  const OptimizeRequest request = requestOf(names, arguments);
  const std::string title = utf8Of(py::str(", ").attr("join")(names));
  const py::gil_scoped_release unlocked;
  PassResult result = optimize(session->facts().model(), request, session->stopToken());
  for (const std::string& notice : result.notices)
    session->listener().printed(notice + "\n", false);
  const int64_t rewrites = result.rewrites;
  if (rewrites > 0) session->apply(std::move(result), title, request.flags());
  return rewrites;
}

py::dict passSummaries() {
  py::dict summaries;
  for (const PassDef& pass : allPasses()) summaries[toPython(pass.name)] = toPython(pass.summary);
  return summaries;
}

void save(SessionHandle& handle, const std::string& path, bool keepsOrigins, bool overwrites) {
  const Use session(handle);
  for (const std::string& notice : session->save(path, {keepsOrigins, overwrites}))
    session->listener().printed(notice + "\n", true);
}

}  // namespace

void bindSessions(py::module_& module) {
  using Handle = SessionHandle&;
  using Text = const std::string&;
  module.def("passes", &passSummaries);
  py::class_<SessionHandle>(module, "Session")
      .def(py::init(&openSession))
      .def("close", &closeSession)
      .def("path", [](Handle handle) { return fromSystem(Use(handle)->state().path); })
      .def("model", [](Handle handle) { return handleOf(Use(handle)->facts().sharedModel()); })
      .def("is_current", &isCurrent)
      .def("entry", [](Handle handle) { return Use(handle)->state().entry.graph; })
      .def("save", &save)
      .def("apply", &applyNamedPasses)
      .def("undo",
           [](Handle handle) {
             const Use session(handle);
             session->goToVersion(session->state().version - 1);
           })
      .def("set_inputs", &setInputs)
      .def("restart", [](Handle handle) { Use(handle)->restart(); })
      .def("resume", &resume)
      .def("advance", &advance)
      .def("pause", [](Handle handle) { Use(handle)->pause(); })
      .def("status", &statusOf)
      .def("value",
           [](Handle handle, int32_t graph, TensorId tensor) {
             return valueOrNone(Use(handle)->value({graph, tensor}));
           })
      .def("edit", [](Handle handle, int32_t graph, TensorId tensor,
                      const Value& value) { Use(handle)->replaceValue({graph, tensor}, value); })
      .def("add_breakpoint", &addBreakpoint)
      .def("clear_breakpoints", [](Handle handle) { Use(handle)->setBreakpoints({}); })
      .def("attach_file", [](Handle handle, Text path) { Use(handle)->attachHooks(path); })
      .def("attach_script",
           [](Handle handle, const py::object& script) {
             const Use session(handle);
             session->setHooks(makeHooks(handle.caller, RunKind::Debugged, [&] { return script; }));
           })
      .def("published", &publishedOf)
      .def("selection",
           [](Handle handle) {
             const Selection& selection = Use(handle)->selection();
             return py::make_tuple(selection.graph, selection.node().node, selection.tensor);
           })
      .def("select",
           [](Handle handle, int32_t graph, int32_t index, bool isTensor) {
             Use(handle)->select(isTensor ? Selection::of(TensorRef{graph, index})
                                          : Selection::of(NodeRef{graph, index}));
           })
      .def("show", [](Handle handle, const py::str& name, const Value& value) {
        Use(handle)->listener().shown(utf8Of(name), value);
      });
}

}  // namespace cs

// A session's lifetime, and what it shares with the window.

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/python/bindings.h"
#include "core/python/session_handle.h"

namespace cs {
namespace {

std::unique_ptr<SessionHandle> makeSession() {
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
  return handle;
}

void closeSession(SessionHandle& handle) {
  if (!handle.session) return;
  require(handle.thread == std::thread::id(),
          "the model is in use, and cannot be closed from here");
  handle.session = nullptr;
  handle.owned.reset();
}

bool isCurrent(SessionHandle& handle, const ModelHandle& model) {
  return handle.session && SessionUse(handle)->facts().sharedModel() == model.model;
}

/// Of the inputs and of the outputs: the signature's, or else the tensors' own.
py::tuple portNamesOf(SessionHandle& handle) {
  const SessionUse session(handle);
  const EntryPoint& entry = session->state().entry;
  const auto namesOf = [&](const std::vector<EntryPoint::Port>& ports) {
    py::list names;
    for (const auto& [tensor, alias] : ports)
      names.append(toPython(alias.empty() ? tensorLabel(session->facts().graph(entry.graph), tensor)
                                          : alias));
    return names;
  };
  return py::make_tuple(namesOf(entry.inputs), namesOf(entry.outputs));
}

py::tuple selectionOf(SessionHandle& handle) {
  const Selection& selection = SessionUse(handle)->selection();
  return py::make_tuple(selection.graph, selection.node().node, selection.tensor);
}

void select(SessionHandle& handle, int32_t graph, int32_t index, bool isTensor) {
  SessionUse(handle)->select(isTensor ? Selection::of(TensorRef{graph, index})
                                      : Selection::of(NodeRef{graph, index}));
}

py::list pinsOf(SessionHandle& handle) {
  py::list pins;
  for (const auto [graph, tensor] : SessionUse(handle)->state().pinned)
    pins.append(py::make_tuple(graph, tensor));
  return pins;
}

void setPinned(SessionHandle& handle, int32_t graph, TensorId tensor, bool isPinned) {
  const SessionUse session(handle);
  std::vector<TensorRef> pins = session->state().pinned;
  std::erase(pins, TensorRef{graph, tensor});
  if (isPinned) pins.push_back({graph, tensor});
  session->setPinned(std::move(pins));
}

}  // namespace

SessionUse::SessionUse(SessionHandle& handle) : handle_(handle), previous_(handle.thread) {
  require(handle.session != nullptr, "the model is closed");
  require(previous_ == std::thread::id() || previous_ == std::this_thread::get_id(),
          "another thread is using the model");
  handle.thread = std::this_thread::get_id();
}

void SessionUse::printNotices(const std::vector<std::string>& notices) const {
  for (const std::string& notice : notices)
    handle_.session->listener().printed(fmt::format("note: {}\n", printable(notice)), false);
}

void bindSessions(py::module_& module) {
  using Handle = SessionHandle&;
  SessionClass sessions(module, "Session");
  sessions.def(py::init(&makeSession))
      .def("close", &closeSession)
      .def("model",
           [](Handle handle) { return handleOf(SessionUse(handle)->facts().sharedModel()); })
      .def("is_current", &isCurrent)
      .def("entry", [](Handle handle) { return SessionUse(handle)->state().entry.graph; })
      .def("port_names", &portNamesOf)
      .def("selection", &selectionOf)
      .def("select", &select)
      .def("pins", &pinsOf)
      .def("set_pinned", &setPinned)
      .def("show", [](Handle handle, const py::str& name, const Value& value) {
        SessionUse(handle)->listener().shown(utf8Of(name), value);
      });
  bindFiles(sessions);
  bindSetup(sessions);
  bindRuns(sessions);
  bindGeneration(sessions);
  bindEdits(module, sessions);
  bindAnalysis(sessions);
  bindDevices(sessions);
  bindEvaluation(sessions);
  bindQuantization(sessions);
  bindDiagnosis(module, sessions);
}

}  // namespace cs

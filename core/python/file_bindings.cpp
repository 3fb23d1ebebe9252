// The files that a session reads and writes: models, parts of them, and workspaces.

#include "core/format/model_file.h"
#include "core/passes/extraction.h"
#include "core/passes/save_plan.h"
#include "core/python/session_handle.h"
#include "core/workspace/session_commands.h"
#include "core/workspace/workspace_file.h"

namespace cs {
namespace {

void openModel(SessionHandle& handle, const std::string& path) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  session->open(path);
}

void reload(SessionHandle& handle) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  session->reload();
}

void save(SessionHandle& handle, const std::string& path, bool keepsOrigins, bool overwrites) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  session.printNotices(session->facts().model().readWarnings);
  session.printNotices(session->save(path, {keepsOrigins, overwrites}));
}

/// For the program to read, in the model's own format. Returns the path.
py::str writeCopy(SessionHandle& handle, const std::string& stem) {
  const SessionUse session(handle);
  const Model& model = session->facts().model();
  const std::string path = fmt::format("{}.{}", stem, nameOf(model.format));
  saveModel(model, path);
  return fromSystem(path);
}

void extract(SessionHandle& handle, int32_t firstGraph, NodeId first, int32_t lastGraph,
             NodeId last, const std::string& path) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  const Selection between{
      firstGraph, operatorsBetween(session->facts(), {firstGraph, first}, {lastGraph, last})};
  session.printNotices({saveCut(*session, between, path)});
}

void openWorkspaceFile(SessionHandle& handle, const std::string& path, bool runsPython) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  session.printNotices(openWorkspace(*session, readWorkspaceFile(path), runsPython));
}

void saveWorkspace(SessionHandle& handle, const std::string& path) {
  const SessionUse session(handle);
  requireNotOpen(session->state(), {path});
  writeWorkspaceFile(session->state(), path);
}

}  // namespace

void bindFiles(SessionClass& sessions) {
  using Handle = SessionHandle&;
  sessions.def("open", &openModel)
      .def("reload", &reload)
      .def("path", [](Handle handle) { return fromSystem(SessionUse(handle)->state().path); })
      .def("save", &save)
      .def("write_copy", &writeCopy)
      .def("extract", &extract)
      .def("open_workspace", &openWorkspaceFile)
      .def("save_workspace", &saveWorkspace)
      .def("require_not_open", [](Handle handle, const std::string& path) {
        requireNotOpen(SessionUse(handle)->state(), {path});
      });
}

}  // namespace cs

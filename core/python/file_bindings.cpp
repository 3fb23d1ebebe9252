// The files that a session reads and writes: models, parts of them, and workspaces.

#include "core/format/model_file.h"
#include "core/passes/extraction.h"
#include "core/passes/save_plan.h"
#include "core/passes/surgery.h"
#include "core/python/bindings.h"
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

/// The subgraph that runs start in, as a model for another runtime to read.
void writeEntry(SessionHandle& handle, const std::string& path) {
  const SessionUse session(handle);
  Model model = cutOutSubgraph(session->facts(), session->state().entry.graph).model;
  carryOut(planSave(std::move(model), path, {.keepsOrigins = false, .overwrites = true}));
}

void extract(SessionHandle& handle, int32_t firstGraph, NodeId first, int32_t lastGraph,
             NodeId last, const std::string& path) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  const ModelFacts& facts = session->facts();
  const std::vector<NodeId> between =
      operatorsBetween(facts, {firstGraph, first}, {lastGraph, last});
  session.printNotices({saveCut(*session, cutOut(facts, firstGraph, between), path)});
}

/// With None for the operators, the whole subgraph.
void cutOutPart(SessionHandle& handle, int32_t graph, const py::object& operators,
                const std::string& path) {
  const SessionUse session(handle);
  const Cut cut = operators.is_none() ? cutOutSubgraph(session->facts(), graph)
                                      : cutOut(session->facts(), graph, indicesIn(operators));
  const py::gil_scoped_release unlocked;
  session.printNotices({saveCut(*session, cut, path)});
}

void openBytes(SessionHandle& handle, const py::bytes& content) {
  SessionUse(handle)->open(std::make_shared<Model>(parseModel(Bytes::copyOf(content))));
}

void openEmpty(SessionHandle& handle, const py::str& format) {
  SessionUse(handle)->open(std::make_shared<Model>(emptyModel(
      choose<Format>("format", format, {{"tflite", Format::Tflite}, {"circle", Format::Circle}}))));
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
      .def("open_bytes", &openBytes)
      .def("open_empty", &openEmpty)
      .def("cut_out", &cutOutPart)
      .def("reload", &reload)
      .def("path", [](Handle handle) { return fromSystem(SessionUse(handle)->state().path); })
      .def("save", &save)
      .def("write_copy", &writeCopy)
      .def("write_entry", &writeEntry)
      .def("extract", &extract)
      .def("open_workspace", &openWorkspaceFile)
      .def("save_workspace", &saveWorkspace)
      .def("require_not_open", [](Handle handle, const std::string& path) {
        requireNotOpen(SessionUse(handle)->state(), {path});
      });
}

}  // namespace cs

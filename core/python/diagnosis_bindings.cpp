// Comparing, checking and verifying. The answers stay in the session, where the window shows them.

#include "core/diagnose/check/model_check.h"
#include "core/diagnose/compare/verification.h"
#include "core/diagnose/report/check_report.h"
#include "core/diagnose/report/culprit_export.h"
#include "core/diagnose/report/formats.h"
#include "core/python/bindings.h"
#include "core/python/captures.h"
#include "core/python/session_handle.h"
#include "core/workspace/session_commands.h"

namespace cs {
namespace {

struct ComparisonHandle {
  ComparisonPtr comparison;
};

void setReference(SessionHandle& handle, const std::string& path, const ModelHandle* model,
                  const py::object& log) {
  const SessionUse session(handle);
  ReferenceSource source{.path = path};
  if (model) source.model = model->model;
  if (!log.is_none()) source.log = std::make_shared<const std::string>(utf8Of(log));
  const py::gil_scoped_release unlocked;
  session->setReference(std::move(source));
}

void setCapturedReference(SessionHandle& handle, const py::list& tensors) {
  const std::string label = "the capture";
  SessionUse(handle)->setReference(
      {.path = label,
       .tensors = std::make_shared<Reference>(referenceOf(label, namedValuesIn(tensors)))});
}

/// Whoever names a framework's model in a script means it to be loaded.
void setFileReference(SessionHandle& handle, const std::string& path, const std::string& python,
                      const std::string& kernels) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  session->setReference({.path = path, .capturing = capturingFor(path, {python, kernels})});
}

void setCorrections(SessionHandle& handle, const py::list& entries) {
  const SessionUse session(handle);
  const SessionState& state = session->state();
  require(state.reference != nullptr, "matches need a reference");
  std::vector<Correction> corrections;
  for (const py::handle each : entries) {
    const auto [node, tensor, name] = each.cast<std::tuple<NodeId, TensorId, py::object>>();
    Correction& correction = corrections.emplace_back(Correction{tensor});
    if (name.is_none()) continue;
    correction.reference =
        parseCorrection(fmt::format("{}={}", node, utf8Of(name)),
                        session->facts().graph(state.entry.graph), *state.reference)
            .reference;
  }
  session->setCorrections(std::move(corrections));
}

ComparisonHandle compareWithReference(SessionHandle& handle, NodeId whatIf,
                                      const py::object& tolerance) {
  const SessionUse session(handle);
  session->setTolerance(tolerance.is_none() ? std::nullopt
                                            : std::optional(tolerance.cast<double>()));
  const py::gil_scoped_release unlocked;
  session->setWhatIf(whatIf == kNoNode ? std::nullopt : std::optional(whatIf));
  ComparisonPtr comparison = session->compare();
  session.printNotices(comparison->notices);
  return {std::move(comparison)};
}

void writeReport(SessionHandle& handle, const ComparisonHandle& of, const std::string& path) {
  requireNotOpen(SessionUse(handle)->state(), {path});
  saveReport(*of.comparison, path);
}

py::list writeCulprit(SessionHandle& handle, const ComparisonHandle& of, const std::string& path) {
  const SessionUse session(handle);
  requireNotOpen(session->state(), culpritFiles(path));
  const SavedCulprit saved = saveCulprit(*of.comparison, path);
  session.printNotices(saved.notices);
  py::list paths;
  for (const std::string& each : saved.paths) paths.append(fromSystem(each));
  return paths;
}

std::string check(SessionHandle& handle, const std::string& target, bool runs) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  const auto result =
      session->check(target.empty() ? std::nullopt : std::optional(findTarget(target)), runs);
  session.printNotices(result->notices);
  return checkAsJson(session->facts().model(), *result);
}

py::tuple verifyVersion(SessionHandle& handle, int64_t version) {
  constexpr const char* kKinds[] = {"kept", "differs", "broken", "unknown"};
  const SessionUse session(handle);
  const auto verdict = [&] {
    const py::gil_scoped_release unlocked;
    return session->verify(version);
  }();
  return py::make_tuple(kKinds[static_cast<size_t>(verdict->kind)], verdict->largestDifference,
                        verdict->tolerance, toPython(verdict->output), toPython(verdict->text()));
}

}  // namespace

void bindDiagnosis(py::module_& module, SessionClass& sessions) {
  module.def("write_npz", [](const std::string& path, const py::list& tensors) {
    writeNpz(path, namedValuesIn(tensors));
  });
  py::class_<ComparisonHandle>(module, "Comparison")
      .def("json", [](const ComparisonHandle& of, bool isByChannel) {
        return comparisonAsJson(*of.comparison, isByChannel ? Detail::ByChannel : Detail::ByTensor);
      });
  sessions.def("set_reference", &setReference)
      .def("set_file_reference", &setFileReference)
      .def("set_captured_reference", &setCapturedReference)
      .def("set_corrections", &setCorrections)
      .def("compare", &compareWithReference)
      .def("save_report", &writeReport)
      .def("save_culprit", &writeCulprit)
      .def("check", &check)
      .def("verify", &verifyVersion);
}

}  // namespace cs

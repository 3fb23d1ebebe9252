// Passes, edits by hand, and the history of versions that they make.

#include <algorithm>

#include "core/base/error.h"
#include "core/passes/hand_edits.h"
#include "core/passes/micro_fit.h"
#include "core/passes/optimize.h"
#include "core/python/session_handle.h"
#include "core/quantize/range_edit.h"
#include "core/workspace/history_script.h"

namespace cs {
namespace {

using MakeEdit = FunctionRef<PassResult(const Model&, const std::stop_token&)>;

/// Returns the number of rewrites. Without any, there is no new version.
int64_t edit(SessionHandle& handle, const py::str& title, MakeEdit make,
             std::vector<std::string> flags = {}) {
  const SessionUse session(handle);
  std::string text = utf8Of(title);
  const py::gil_scoped_release unlocked;
  PassResult result = make(session->facts().model(), session->stopToken());
  session.printNotices(result.notices);
  const int64_t rewrites = result.rewrites;
  if (rewrites > 0) session->apply(std::move(result), std::move(text), std::move(flags));
  return rewrites;
}

OptimizeRequest requestOf(const py::tuple& names, const py::dict& arguments) {
  OptimizeRequest request{.isBare = true};
  for (const py::handle each : names) {
    const std::string name = utf8Of(each);
    if (name == "simplify") {
      request.simplifies = true;
    } else if (name == "O1") {
      request.isO1 = true;
    } else if (name == "micro") {
      request.fitsMicro = true;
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
  const OptimizeRequest request = requestOf(names, arguments);
  const auto make = [&](const Model& model, const std::stop_token& stop) {
    PassResult result = optimize(model, request, stop);
    if (request.fitsMicro)
      std::ranges::move(reportOnFit(model, result.model, stop).lines(),
                        std::back_inserter(result.notices));
    return result;
  };
  return edit(handle, py::str(", ").attr("join")(names), make, request.flags());
}

py::dict passSummaries() {
  py::dict summaries;
  for (const PassDef& pass : allPasses()) summaries[toPython(pass.name)] = toPython(pass.summary);
  return summaries;
}

/// Binds a function of hand_edits.h as a method that takes a title, a place and the same texts.
template <class Ref, class... Texts>
void bindHandEdit(SessionClass& sessions, const char* name,
                  PassResult (*make)(const Model&, Ref, const Texts&...)) {
  sessions.def(name, [make](SessionHandle& handle, const py::str& title, int32_t graph,
                            int32_t index, const Texts&... texts) {
    edit(handle, title, [&](const Model& model, const std::stop_token&) {
      return make(model, {graph, index}, texts...);
    });
  });
}

void changeOptions(SessionHandle& handle, const py::str& title, int32_t graph, NodeId node,
                   const py::dict& options) {
  std::map<std::string, std::string> texts;
  for (const auto [name, text] : options) texts[utf8Of(name)] = utf8Of(text);
  edit(handle, title, [&](const Model& model, const std::stop_token&) {
    return setOptions(model, {graph, node}, texts);
  });
}

py::list historyOf(SessionHandle& handle) {
  const SessionState& state = SessionUse(handle)->state();
  py::list titles;
  for (int64_t i = 1; i <= state.version; ++i) titles.append(toPython(state.versions[i].title));
  return titles;
}

void moveInHistory(SessionHandle& handle, int64_t steps) {
  const SessionUse session(handle);
  session->goToVersion(session->state().version + steps);
}

}  // namespace

void bindEdits(py::module_& module, SessionClass& sessions) {
  module.def("passes", &passSummaries);
  bindHandEdit(sessions, "rename", &renameTensor);
  bindHandEdit(sessions, "set_quantization", &setQuantization);
  bindHandEdit(sessions, "set_range", &setRange);
  bindHandEdit(sessions, "set_input_shape", &setInputShape);
  bindHandEdit(sessions, "mark_as_output", &markAsOutput);
  bindHandEdit(sessions, "bypass", &bypass);
  sessions.def("set_options", &changeOptions)
      .def("apply", &applyNamedPasses)
      .def("history", &historyOf)
      .def("move_in_history", &moveInHistory)
      .def("command_line", [](SessionHandle& handle) {
        return fromSystem(commandsFor(SessionUse(handle)->state()));
      });
}

}  // namespace cs

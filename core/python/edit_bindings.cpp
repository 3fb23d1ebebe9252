// Passes, edits by hand, and the history of versions that they make.

#include <algorithm>

#include "core/base/error.h"
#include "core/diagnose/report/diff_report.h"
#include "core/passes/hand_edits.h"
#include "core/passes/micro_fit.h"
#include "core/passes/optimize.h"
#include "core/passes/pattern_writer.h"
#include "core/passes/survey.h"
#include "core/python/draft_handle.h"
#include "core/python/rules.h"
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
  const FactsPtr facts = session->state().facts();
  PassResult result = make(session->facts().model(), session->stopToken());
  require(facts == session->state().facts(), "the model was changed while it was being edited");
  session.printNotices(result.notices);
  const int64_t rewrites = result.rewrites;
  if (rewrites > 0) session->apply(std::move(result), std::move(text), std::move(flags));
  return rewrites;
}

/// Passes, with what keeps the rules among them alive.
struct Choice {
  OptimizeRequest request{.isBare = true};
  LoadedRules given{};
  std::vector<std::string> names{};
};

/// Each of `passes` is a name, or a `_rules.Rule`.
Choice choiceOf(SessionHandle& handle, const py::tuple& passes, const py::dict& arguments) {
  Choice choice;
  OptimizeRequest& request = choice.request;
  const RulesPtr loaded = SessionUse(handle)->state().rules;
  py::list rules;
  for (const py::handle each : passes) {
    const bool isName = py::isinstance<py::str>(each);
    const std::string name =
        utf8Of(isName ? py::reinterpret_borrow<py::object>(each) : each.attr("name"));
    choice.names.push_back(name);
    if (!isName) {
      rules.append(each);
    } else if (loaded && std::ranges::count(loaded->passes(), name, &PassDef::name) > 0) {
      request.rules = loaded;
      request.passes.push_back(&loaded->find(name));
    } else if (name == "simplify") {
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
  if (rules.empty()) return choice;
  require(!request.rules, "the rules of a file and other rules cannot be applied together");
  choice.given = rulesFrom(handle.caller, rules);
  request.rules = choice.given.rules;
  std::ranges::copy(request.rules->passes(), std::back_inserter(request.passes));
  return choice;
}

const PassDef& onePassOf(const Choice& choice) {
  require(choice.request.passes.size() == 1, "it takes one pass, and no set of them");
  return *choice.request.passes[0];
}

py::list matchesOf(SessionHandle& handle, const py::tuple& pass, const py::dict& arguments) {
  const Choice choice = choiceOf(handle, pass, arguments);
  const SessionUse session(handle);
  const auto found = findMatches(session->facts().model(), Passes{&onePassOf(choice)},
                                 choice.request.settings, session->stopToken());
  py::list sites;
  for (const MatchSite& site : found[0])
    sites.append(py::make_tuple(site.root.graph, listOf(site.nodes)));
  return sites;
}

py::str whyNot(SessionHandle& handle, const py::tuple& pass, int32_t graph, NodeId node) {
  const Choice choice = choiceOf(handle, pass, {});
  const SessionUse session(handle);
  return toPython(whyDeclined(session->facts().model(), onePassOf(choice), {graph, node},
                              choice.request.settings, session->stopToken()));
}

py::str stubFor(SessionHandle& handle, int32_t graph, const py::list& nodes) {
  return toPython(ruleStubFor(SessionUse(handle)->facts().model(), graph, indicesIn(nodes)));
}

int64_t applyNamedPasses(SessionHandle& handle, const py::tuple& passes,
                         const py::dict& arguments) {
  const Choice choice = choiceOf(handle, passes, arguments);
  const OptimizeRequest& request = choice.request;
  const auto make = [&](const Model& model, const std::stop_token& stop) {
    PassResult result = optimize(model, request, stop);
    if (request.fitsMicro)
      std::ranges::move(reportOnFit(model, result.model, stop).lines(),
                        std::back_inserter(result.notices));
    return result;
  };
  return edit(handle, toPython(join(choice.names)), make, request.flags());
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

void finishEdit(SessionHandle& handle, const py::str& title, DraftHandle& draft) {
  require(draft.original() == SessionUse(handle)->facts().sharedModel(),
          "the model was changed while it was being edited");
  PassResult result = draft.finish();
  edit(handle, title, [&](const Model&, const std::stop_token&) { return std::move(result); });
}

void removeWithFollowers(SessionHandle& handle, const py::str& title, int32_t graph,
                         const py::list& operators) {
  const std::vector<NodeId> nodes = indicesIn(operators);
  edit(handle, title, [&](const Model& model, const std::stop_token&) {
    return deleteOperators(model, graph, nodes);
  });
}

py::list firingsOf(SessionHandle& handle) {
  const SessionState& state = SessionUse(handle)->state();
  py::list edits;
  for (int64_t i = 1; i <= state.version; ++i) {
    const py::dict counts;
    for (const auto& [pass, count] : state.versions[i].fired) counts[toPython(pass)] = count;
    edits.append(counts);
  }
  return edits;
}

py::list loadRulesInto(SessionHandle& handle, const std::string& path) {
  const SessionUse session(handle);
  session->loadRules(path);
  py::list names;
  if (const RulesPtr rules = session->state().rules) {
    for (const PassDef* pass : rules->passes()) names.append(toPython(pass->name));
  }
  return names;
}

std::string diffOf(const ModelHandle& before, const ModelHandle& after) {
  const py::gil_scoped_release unlocked;
  return diffAsJson(diffModels(ModelFacts(before.model), ModelFacts(after.model)));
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
  module.def("diff", &diffOf);
  sessions.def("finish_edit", &finishEdit)
      .def("delete", &removeWithFollowers)
      .def("keep_replaced",
           [](SessionHandle& handle) {
             const SessionUse session(handle);
             session.printNotices(session->keepReplacedWeights());
           })
      .def("load_rules", &loadRulesInto)
      .def("matches", &matchesOf)
      .def("why_not", &whyNot)
      .def("rule_stub", &stubFor)
      .def("fired", &firingsOf)
      .def("apply", &applyNamedPasses)
      .def("history", &historyOf)
      .def("move_in_history", &moveInHistory)
      .def("command_line", [](SessionHandle& handle) {
        return fromSystem(commandsFor(SessionUse(handle)->state()));
      });
}

}  // namespace cs

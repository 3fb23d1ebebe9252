#include "core/python/rules.h"

#include "core/base/byte_source.h"
#include "core/passes/match.h"
#include "core/python/draft_handle.h"

namespace cs {
namespace {

struct Function {
  std::shared_ptr<PythonCaller> caller;
  SharedObject rule;
};

std::optional<std::string> call(const Function& function, const Match& match, Draft& draft) {
  std::optional<std::string> declined;
  function.caller->run([&] {
    const py::dict names;
    for (const auto& [name, tensor] : match.bindings()) names[toPython(name)] = tensor;
    const py::object handle = py::cast(std::make_unique<DraftHandle>(draft));
    // The script may keep its match, which must then find the draft gone.
    const std::unique_ptr<DraftHandle, void (*)(DraftHandle*)> closing(
        handle.cast<DraftHandle*>(), [](DraftHandle* open) { open->close(); });
    const py::object reason =
        function.rule->attr("_draft")(handle, match.graph().graphIndex(), match.root().id, names);
    if (!reason.is_none()) declined = utf8Of(reason);
  });
  return declined;
}

RuleScript scriptOf(const py::handle& rule, const std::weak_ptr<const Function>& function) {
  const auto draft = [function](const Match& match, Draft& steps) {
    const std::shared_ptr<const Function> alive = function.lock();
    if (!alive) failRule(match.pass(), "its file has been loaded anew");
    try {
      return call(*alive, match, steps);
    } catch (const Error& error) {
      throw RuleFailure(fmt::format("{} at {} '{}': {}", match.pass().name,
                                    operatorName(match.root()),
                                    nodeName(match.graph().graph(), match.root()), error.what()));
    }
  };
  return {.name = utf8Of(rule.attr("name")),
          .summary = utf8Of(rule.attr("summary")),
          .pattern = utf8Of(rule.attr("pattern")),
          .place = utf8Of(rule.attr("_place")),
          .changesValues = rule.attr("changes_values").cast<bool>(),
          .runsOnce = rule.attr("once").cast<bool>(),
          .draft = draft};
}

}  // namespace

LoadedRules rulesFrom(const std::shared_ptr<PythonCaller>& caller, const py::list& rules,
                      std::string path) {
  const auto functions = std::make_shared<std::vector<std::shared_ptr<const Function>>>();
  std::vector<RuleScript> scripts;
  for (const py::handle rule : rules) {
    functions->push_back(std::make_shared<Function>(
        Function{caller, share(py::reinterpret_borrow<py::object>(rule))}));
    scripts.push_back(scriptOf(rule, functions->back()));
  }
  return {std::make_shared<RuleSet>(std::move(path), std::move(scripts)), functions};
}

LoadedRules loadRules(const std::shared_ptr<PythonCaller>& caller, const std::string& path) {
  return withContext(path, [&] {
    const Bytes source = ByteSource::open(path).readAll();
    LoadedRules loaded;
    caller->run([&] {
      const py::list rules =
          fromPackage("_script", "load_rules")(fromSystem(path), py::bytes(source.text()));
      require(!rules.empty(), "it has no rules: mark a function with @circlescope.rule(PATTERN)");
      loaded = rulesFrom(caller, rules, path);
    });
    return loaded;
  });
}

LoadedRules loadRules(const std::string& path, const OutputSink& output) {
  return loadRules(std::make_shared<PythonCaller>(PythonCaller::Host{output, output}), path);
}

}  // namespace cs

#include "core/passes/pass.h"

#include <algorithm>
#include <sstream>

#include "core/base/error.h"
#include "core/passes/rules/families.h"

namespace cs {

std::string PassSettings::argument(const PassParameter& parameter) const {
  const auto given = arguments.find(parameter.name);
  return given == arguments.end() ? std::string(parameter.fallback) : given->second;
}

std::vector<std::string> PassSettings::list(const PassParameter& parameter) const {
  std::istringstream text(argument(parameter));
  std::vector<std::string> entries;
  for (std::string entry; std::getline(text, entry, ',');) entries.push_back(entry);
  return entries;
}

void PassSettings::check(const PassDef& pass) const {
  for (const PassParameter& parameter : pass.parameters) {
    const std::string text = argument(parameter);
    const bool isCount = !text.empty() && text.size() <= 6 &&
                         text.find_first_not_of("0123456789") == std::string::npos;
    require(isCount || !parameter.isCount, "{} takes a whole number below a million, not '{}'",
            parameter.name, text);
  }
}

const std::vector<PassDef>& allPasses() {
  static const std::vector<PassDef> table = [] {
    using namespace passes;
    const std::pair<std::string_view, Family> families[] = {
        {"Constant folding", folding()},
        {"Clean-up", cleanUp()},
        {"Custom operators", customOperators()},
        {"Fusion into weights", weightFusions()},
        {"Normalization", normalizations()},
        {"Activations", activations()},
        {"Transformers", transformers()},
        {"Arithmetic", arithmetic()},
        {"Reshapes", reshapes()},
        {"Layout", layouts()},
        {"Lowering", lowerings()},
        {"For TFLite Micro", micro()},
        {"Quantization", quantization()},
        {"Storage", storage()},
        {"Inputs and outputs", interfaces()},
    };
    std::vector<PassDef> all;
    for (const auto& [name, family] : families) {
      for (const PassDef& pass : family) all.emplace_back(pass).family = name;
    }
    return all;
  }();
  return table;
}

const PassDef& findPass(std::string_view name) {
  const auto found = std::ranges::find(allPasses(), name, &PassDef::name);
  require(found != allPasses().end(), "there is no pass '{}'", name);
  return *found;
}

Passes passesIn(Preset preset) {
  Passes passes;
  for (const PassDef& pass : allPasses()) {
    if (pass.presets & preset) passes.push_back(&pass);
  }
  return passes;
}

}  // namespace cs

#pragma once

#include "core/passes/rule_set.h"
#include "core/python/hooks.h"

namespace pybind11 {
class list;
}

namespace cs {

class PythonCaller;

struct LoadedRules {
  /// Any thread may hold them, and let go of them, without waiting for Python.
  RulesPtr rules{};
  /// The rules work for as long as this is kept.
  std::shared_ptr<void> functions{};
};

/// The functions of a script that are marked with `@rule`. What they print goes to `output`. Errors
/// name the file.
LoadedRules loadRules(const std::string& path, const OutputSink& output);
LoadedRules loadRules(const std::shared_ptr<PythonCaller>& caller, const std::string& path);

/// Of `_rules.Rule` objects. Needs the GIL.
LoadedRules rulesFrom(const std::shared_ptr<PythonCaller>& caller, const pybind11::list& rules,
                      std::string path = {});

}  // namespace cs

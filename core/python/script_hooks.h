#pragma once

#include "core/python/runtime.h"

namespace cs {

enum class RunKind : uint8_t {
  /// Nobody steps, so a pause is only printed. Python's shutdown cleans up after the script.
  Batch,
  Debugged,
};

/// Hooks that call the `_script.Script` that `makeScript` returns, which has the GIL.
std::unique_ptr<Hooks> makeHooks(std::shared_ptr<PythonCaller> caller, RunKind kind,
                                 FunctionRef<py::object()> makeScript);

/// Errors name the file.
std::unique_ptr<Hooks> makeHooks(std::shared_ptr<PythonCaller> caller, RunKind kind,
                                 const std::string& path, const std::string& arguments);

/// A `_running.Event`. Needs the GIL.
py::tuple eventTupleOf(const OperatorEvent& event);

}  // namespace cs

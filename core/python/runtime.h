#pragma once

#include <pybind11/pybind11.h>

#include "core/base/function_ref.h"
#include "core/python/hooks.h"

// For this folder's own files only: Qt's `slots` macro breaks Python's headers.

namespace cs {

namespace py = pybind11;

/// Starts Python if need be, and runs `action` with the GIL. A Python exception, SystemExit
/// included, becomes an Error with its traceback.
void withPython(FunctionRef<void()> action);

/// Sends sys.stdout and sys.stderr to `output`, or back to the process's streams. Needs the GIL.
void redirectOutput(OutputSink output);
void flushOutput();

/// Names from a model need not be UTF-8.
py::str toPython(std::string_view text);

}  // namespace cs

#pragma once

#include <pybind11/pybind11.h>

#include "core/base/function_ref.h"
#include "core/python/hooks.h"

// For this folder's own files only: Qt's `slots` macro breaks Python's headers.

namespace cs {

namespace py = pybind11;

/// Starts Python if need be, runs `action` with the GIL, and flushes what it printed. A Python
/// exception, SystemExit included, becomes an Error with its traceback.
void withPython(FunctionRef<void()> action);

/// Sends sys.stdout and sys.stderr to the sink for as long as it lives, or to the process's streams
/// if it is an empty function. Both need the GIL, and so does letting go of the sink.
void redirectOutput(const std::shared_ptr<const OutputSink>& sink);
bool isRedirectedTo(const std::shared_ptr<const OutputSink>& sink);

/// Names from a model need not be UTF-8.
py::str toPython(std::string_view text);

}  // namespace cs

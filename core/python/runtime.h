#pragma once

#include <pybind11/pybind11.h>

#include <atomic>

#include "core/base/function_ref.h"
#include "core/python/hooks.h"

// For this folder's own files only: Qt's `slots` macro breaks Python's headers.

namespace cs {

namespace py = pybind11;

/// Unless it runs already. Any thread may call it.
void startPython();

/// The way from C++ into Python, for one thread at a time. It starts Python when first used.
class PythonCaller {
 public:
  /// Any part may be left empty.
  struct Host {
    /// Both or neither. Without them, sys.stdout and sys.stderr stay the process's.
    OutputSink output{};
    OutputSink errors{};
    /// Gets each traceback that leaves Python.
    OutputSink tracebacks{};
    /// Whether an interrupt came before the call that it was meant for had begun.
    std::function<bool()> isInterrupted{};
  };

  explicit PythonCaller(Host host) : host_(std::move(host)) {}
  ~PythonCaller();
  PythonCaller(const PythonCaller&) = delete;
  PythonCaller& operator=(const PythonCaller&) = delete;

  /// Runs `action` with the GIL; calls may nest. A Python exception, SystemExit included, becomes
  /// an Error with its traceback.
  void run(FunctionRef<void()> action);

  /// Raises KeyboardInterrupt in the call that is running now, unless it soon ends by itself. Any
  /// thread may call it, and none is made to wait.
  void interrupt();

  /// Passes text to the caller that ran last. Needs the GIL.
  static void write(std::string text, bool isError);

 private:
  /// The outermost `run`, as the interrupting thread sees it.
  struct Call {
    /// Odd while one is running.
    std::atomic<uint64_t> serial = 0;
    std::atomic<uint64_t> interruptedSerial = 0;
    uint64_t thread = 0;
  };
  class Entered;

  Host host_;
  std::shared_ptr<Call> call_ = std::make_shared<Call>();
  int depth_ = 0;
  bool hasRun_ = false;
};

/// A Python object that may be copied and let go without the GIL.
using SharedObject = std::shared_ptr<const py::object>;
SharedObject share(py::object object);

// The rest needs the GIL.

/// A name from one of the package's modules, such as ("_script", "load").
py::object fromPackage(const char* module, const char* name);

/// Calls a method without arguments, and ignores what it raises.
void callQuietly(PyObject* object, const char* method);
/// Empties the buffers of sys.stdout and sys.stderr, so that C++ may print next.
void flushOutput();

/// Names from a model need not be UTF-8.
py::str toPython(std::string_view text);
std::string utf8Of(const py::handle& text);
/// Paths and arguments keep their bytes.
py::str fromSystem(const std::string& text);

inline std::vector<int32_t> indicesIn(const py::handle& list) {
  std::vector<int32_t> indices;
  for (const py::handle each : list) indices.push_back(each.cast<int32_t>());
  return indices;
}

template <class Range>
py::list listOf(const Range& items) {
  py::list list;
  for (const auto& item : items) list.append(item);
  return list;
}

}  // namespace cs

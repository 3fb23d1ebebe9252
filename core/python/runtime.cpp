#include "core/python/runtime.h"

#include <pybind11/eval.h>

#include <mutex>
#include <utility>

#include "core/base/error.h"

namespace cs {
namespace {

/// Python is never shut down: NumPy does not survive a restart.
void start() {
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  config.install_signal_handlers = 0;
  config.write_bytecode = 0;
  // Or it would look for its library beside whichever python3 is first on PATH.
  PyConfig_SetBytesString(&config, &config.program_name, CIRCLESCOPE_PYTHON);
  const PyStatus status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  if (PyStatus_Exception(status) != 0)
    fail("Python cannot start: {}", status.err_msg ? status.err_msg : "");
  py::detail::get_internals();
  // Now, since an import of NumPy that is interrupted cannot be repeated. If it fails, the first
  // use of an array says why.
  Py_XDECREF(PyImport_ImportModule("numpy"));
  PyErr_Clear();
  PyEval_SaveThread();
}

std::string utf8Of(const py::handle& text) {
  return text.attr("encode")("utf-8", "replace").cast<std::string>();
}

std::string tracebackOf(const py::error_already_set& error) {
  const py::object trace = error.trace() ? error.trace() : py::none();
  const py::object lines =
      py::module_::import("traceback").attr("format_exception")(error.type(), error.value(), trace);
  return utf8Of(py::str("").attr("join")(lines).attr("rstrip")());
}

constexpr const char* kStreamSource = R"(
import io

class Stream(io.TextIOBase):
    encoding = "utf-8"

    def writable(self):
        return True

    def write(self, text):
        send(text)
        return len(text)
)";

/// The GIL guards it. It is weak because a stream can outlive its script, in a logging handler or
/// a thread, and then writes to the script attached next.
std::weak_ptr<const OutputSink> currentSink;

void send(const py::str& text) {
  if (const auto sink = currentSink.lock(); sink && *sink) (*sink)(utf8Of(text));
}

/// A script may have closed or replaced a stream, which is no reason to hide its own error.
void flushOutput() {
  for (const char* name : {"stdout", "stderr"}) {
    if (PyObject* stream = PySys_GetObject(name))
      Py_XDECREF(PyObject_CallMethod(stream, "flush", nullptr));
    PyErr_Clear();
  }
}

}  // namespace

void withPython(FunctionRef<void()> action) {
  static std::once_flag started;
  std::call_once(started, start);
  py::gil_scoped_acquire gil;
  // Keeps the thread's state, and so the likes of numpy.seterr, from one hook to the next.
  thread_local bool keepsState = false;
  if (!std::exchange(keepsState, true)) gil.inc_ref();
  try {
    action();
  } catch (const py::error_already_set& error) {
    flushOutput();
    fail("the Python script failed:\n{}", tracebackOf(error));
  }
  flushOutput();
}

void redirectOutput(const std::shared_ptr<const OutputSink>& sink) {
  const py::module_ sys = py::module_::import("sys");
  if (!*sink) {
    sys.attr("stdout") = sys.attr("__stdout__");
    sys.attr("stderr") = sys.attr("__stderr__");
  } else {
    const py::dict scope;
    scope["send"] = py::cpp_function(&send);
    py::exec(kStreamSource, scope);
    sys.attr("stdout") = scope["Stream"]();
    sys.attr("stderr") = sys.attr("stdout");
  }
  currentSink = sink;
}

bool isRedirectedTo(const std::shared_ptr<const OutputSink>& sink) {
  return currentSink.lock() == sink;
}

py::str toPython(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

}  // namespace cs

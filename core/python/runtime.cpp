#include "core/python/runtime.h"

#include <pybind11/eval.h>

#include <mutex>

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

    def write(self, text):
        send(text)
        return len(text)
)";

}  // namespace

void withPython(FunctionRef<void()> action) {
  static std::once_flag started;
  std::call_once(started, start);
  const py::gil_scoped_acquire gil;
  try {
    action();
  } catch (const py::error_already_set& error) {
    fail("the Python script failed:\n{}", tracebackOf(error));
  }
}

void redirectOutput(OutputSink output) {
  const py::module_ sys = py::module_::import("sys");
  if (!output) {
    sys.attr("stdout") = sys.attr("__stdout__");
    sys.attr("stderr") = sys.attr("__stderr__");
    return;
  }
  const py::dict scope;
  scope["send"] =
      py::cpp_function([output = std::move(output)](const py::str& text) { output(utf8Of(text)); });
  py::exec(kStreamSource, scope);
  sys.attr("stdout") = scope["Stream"]();
  sys.attr("stderr") = sys.attr("stdout");
}

void flushOutput() {
  for (const char* stream : {"stdout", "stderr"})
    py::module_::import("sys").attr(stream).attr("flush")();
}

py::str toPython(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

}  // namespace cs

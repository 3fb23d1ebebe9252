#include "core/python/runtime.h"

#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/error.h"
#include "core/python/bindings.h"
#include "core/python/embedded_files.h"

namespace cs {
namespace {

/// How long a call may go on after an interrupt, and then between the exceptions raised in it.
constexpr std::chrono::milliseconds kGrace(250);

const std::thread::id kMainThread = std::this_thread::get_id();
/// The GIL guards it. A stream can outlive its script, in a logging handler or a thread, and then
/// writes to whoever ran last.
PythonCaller* lastCaller = nullptr;
PyObject* forcedInterrupt = nullptr;

void installPackage() {
  py::dict sources;
  for (const auto& [name, text] : packageFiles()) sources[toPython(name)] = toPython(text);
  const py::module_ builtins = py::module_::import("builtins");
  const py::dict scope;
  builtins.attr("exec")(sources["_importer"], scope);
  scope["install"](sources);
}

/// Runs the scripts' atexit handlers and closes the files that they left open. As a thread_local it
/// does so before the statics of any extension module are destroyed.
struct Shutdown {
  ~Shutdown() {
    PyGILState_Ensure();
    Py_FinalizeEx();
  }
};

/// It happens once, since NumPy does not survive a restart.
void start() {
  if (Py_IsInitialized() != 0) return;
  // As Python itself does, so that a script gets an exception from a closed pipe.
  std::signal(SIGPIPE, SIG_IGN);
  PyImport_AppendInittab("_circlescope", &createNativeModule);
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
  // In the window, Python has another thread, which may be stuck and is never waited for.
  if (std::this_thread::get_id() == kMainThread) {
    thread_local const Shutdown atExit;
  }
  // pybind11 remembers the state of the thread that first uses it, and only this one's lasts.
  py::detail::get_internals();
  installPackage();
  PyEval_SaveThread();
}

}  // namespace

void startPython() {
  static std::once_flag started;
  std::call_once(started, start);
}

/// The extent of one `run`, within the GIL.
class PythonCaller::Entered {
 public:
  explicit Entered(PythonCaller& caller) : caller_(caller) {
    if (caller_.depth_++ > 0) return;
    caller_.call_->thread = PyThread_get_thread_ident();
    ++caller_.call_->serial;
    if (caller_.host_.isInterrupted && caller_.host_.isInterrupted()) caller_.interrupt();
  }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;

  ~Entered() {
    if (--caller_.depth_ > 0) return;
    Call& call = *caller_.call_;
    if (call.serial++ != call.interruptedSerial) return;
    PyThreadState_SetAsyncExc(call.thread, nullptr);
    PyEval_SetTrace(nullptr, nullptr);
  }

 private:
  PythonCaller& caller_;
};

PythonCaller::~PythonCaller() {
  if (!hasRun_ || Py_IsInitialized() == 0) return;
  const PyGILState_STATE gil = PyGILState_Ensure();
  if (lastCaller == this) lastCaller = nullptr;
  PyGILState_Release(gil);
}

void PythonCaller::run(FunctionRef<void()> action) {
  startPython();
  py::gil_scoped_acquire gil;
  // Keeps the thread's state, and so the likes of numpy.seterr, from one hook to the next.
  thread_local bool keepsState = false;
  if (!std::exchange(keepsState, true)) gil.inc_ref();

  // A model that a script loads for itself prints where that script does.
  const bool isGuest = !host_.output && lastCaller && lastCaller->depth_ > 0;
  if (lastCaller != this && !isGuest) {
    hasRun_ = true;
    lastCaller = this;
    try {
      // Before an interrupt can come, since an import of NumPy cannot be repeated.
      fromPackage("_streams", "prepare")(static_cast<bool>(host_.output));
      if (!forcedInterrupt)
        forcedInterrupt = fromPackage("_errors", "ForcedInterrupt").release().ptr();
    } catch (const py::error_already_set& error) {
      lastCaller = nullptr;
      fail("Python cannot start: {}", error.what());
    }
  }
  try {
    const Entered entered(*this);
    action();
  } catch (const py::error_already_set& error) {
    const py::object trace = error.trace() ? error.trace() : py::none();
    const std::string text = utf8Of(fromPackage("_errors", "traceback_of")(error.value(), trace));
    flushOutput();
    if (depth_ == 0 && host_.tracebacks) host_.tracebacks(text + "\n");
    fail("the Python script failed:\n{}", text);
  }
}

void PythonCaller::interrupt() {
  const uint64_t serial = call_->serial;
  if (serial % 2 == 0 || call_->interruptedSerial.exchange(serial) == serial) return;
  // On a thread of its own, since a long native call may hold the GIL.
  std::thread([call = call_, serial] {
    for (bool isFirst = true;; isFirst = false) {
      std::this_thread::sleep_for(kGrace);
      if (call->serial != serial) return;
      const py::gil_scoped_acquire gil;
      if (call->serial == serial)
        PyThreadState_SetAsyncExc(call->thread,
                                  isFirst ? PyExc_KeyboardInterrupt : forcedInterrupt);
    }
  }).detach();
}

void PythonCaller::write(std::string text, bool isError) {
  if (lastCaller && lastCaller->host_.output)
    (isError ? lastCaller->host_.errors : lastCaller->host_.output)(std::move(text));
}

SharedObject share(py::object object) {
  return {new py::object(std::move(object)), [](py::object* shared) {
            if (Py_IsInitialized() != 0) {
              const PyGILState_STATE gil = PyGILState_Ensure();
              *shared = py::object();
              PyGILState_Release(gil);
            }
            shared->release();
            delete shared;
          }};
}

py::object fromPackage(const char* module, const char* name) {
  return py::module_::import((std::string("circlescope.") + module).c_str()).attr(name);
}

void callQuietly(PyObject* object, const char* method) {
  const py::error_scope pending;
  if (object) Py_XDECREF(PyObject_CallMethod(object, method, nullptr));
  PyErr_Clear();
}

void flushOutput() {
  // A script may have closed or replaced a stream, which is no reason to hide its own error.
  for (const char* name : {"stdout", "stderr"}) callQuietly(PySys_GetObject(name), "flush");
}

py::str toPython(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

std::string utf8Of(const py::handle& text) {
  return text.attr("encode")("utf-8", "replace").cast<std::string>();
}

py::str fromSystem(const std::string& text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
}

}  // namespace cs

#include "core/python/hooks.h"

#include <atomic>
#include <filesystem>
#include <thread>

#include "core/base/byte_source.h"
#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/python/hook_arguments.h"

namespace cs {
namespace {

/// Runs the script as a fresh module, so that attaching it again picks up its edits.
py::object loadModule(const std::filesystem::path& path, const Bytes& source) {
  const py::module_ sys = py::module_::import("sys");
  const py::module_ builtins = py::module_::import("builtins");
  const py::str name = toPython(path.stem().string());
  const py::str file = toPython(path.string());
  const py::str folder = toPython(path.parent_path().string());
  if (!sys.attr("path").contains(folder)) sys.attr("path").attr("append")(folder);
  py::object module = py::module_::import("types").attr("ModuleType")(name);
  module.attr("__file__") = file;
  // Dataclasses and pickle look a class's module up by name. An imported module, which has a spec,
  // keeps its place; an earlier script does not.
  const py::object previous = sys.attr("modules").attr("get")(name, module);
  if (py::getattr(previous, "__spec__", py::none()).is_none()) sys.attr("modules")[name] = module;
  builtins.attr("exec")(builtins.attr("compile")(py::bytes(source.text()), file, "exec"),
                        module.attr("__dict__"));
  return module;
}

class PythonHooks : public Hooks {
 public:
  explicit PythonHooks(OutputSink output)
      : output_(std::make_shared<const OutputSink>(std::move(output))) {}

  void load(const std::string& path, const std::string& arguments, const std::stop_token& stop) {
    const Bytes source = ByteSource::open(path).readAll();
    const std::filesystem::path script = std::filesystem::absolute(path);
    const std::stop_callback interruption(stop, [this] { interrupt(); });
    run([&] {
      throwIfCancelled(stop);
      module_ = loadModule(script, source);
      const py::str name = toPython(script.stem().string());
      require(py::hasattr(module_, name), "it must define a class with the file's name, {}",
              script.stem().string());
      instance_ = module_.attr(name)();
      call("StartAnalysis", [&] { return py::make_tuple(toPython(arguments)); });
    });
  }

  PythonHooks(const PythonHooks&) = delete;
  PythonHooks& operator=(const PythonHooks&) = delete;

  ~PythonHooks() override {
    if (Py_IsInitialized() == 0) return;
    const PyGILState_STATE gil = PyGILState_Ensure();
    instance_ = py::object();
    // This closes the files that the script left open, which no shutdown of Python will.
    if (module_) PyDict_Clear(PyModule_GetDict(module_.ptr()));
    module_ = py::object();
    PyGC_Collect();
    output_.reset();
    PyGILState_Release(gil);
  }

  void runStarted(const Model& model, int32_t graph, std::span<const Value> inputs) override {
    const Graph& main = model.graphs[graph];
    run([&] {
      call("StartNetworkExecution",
           [&] { return py::make_tuple(tensorList(main, main.inputs, inputs)); });
    });
  }

  void runFinished(const Model& model, int32_t graph, std::span<const Value> outputs) override {
    const Graph& main = model.graphs[graph];
    run([&] {
      call("EndNetworkExecution",
           [&] { return py::make_tuple(tensorList(main, main.outputs, outputs)); });
    });
  }

  void beforeOperator(const OperatorEvent& event) override { callOperatorHook(event, false); }
  void afterOperator(const OperatorEvent& event) override { callOperatorHook(event, true); }

  void endAnalysis() override {
    run([&] { call("EndAnalysis", [] { return py::tuple(); }); });
  }

  void interrupt() override {
    // The caller must not wait for the GIL, which a long native call may hold.
    if (*runningThread_ == 0) return;
    std::thread([running = runningThread_] {
      const py::gil_scoped_acquire gil;
      if (*running != 0) PyThreadState_SetAsyncExc(*running, PyExc_KeyboardInterrupt);
    }).detach();
  }

 private:
  void run(FunctionRef<void()> action) {
    withPython([&] {
      if (!isRedirectedTo(output_)) redirectOutput(output_);
      const auto leave = [](std::atomic<uint64_t>* thread) {
        PyThreadState_SetAsyncExc(thread->exchange(0), nullptr);
      };
      const std::unique_ptr<std::atomic<uint64_t>, decltype(leave)> running(runningThread_.get());
      *running = PyThread_get_thread_ident();
      action();
    });
  }

  /// Whether the script has that hook.
  bool call(const std::string& name, FunctionRef<py::tuple()> arguments) {
    const py::object hook = py::getattr(instance_, name.c_str(), py::none());
    if (hook.is_none()) return false;
    hook(*arguments());
    return true;
  }

  void callOperatorHook(const OperatorEvent& event, bool isPost) {
    const std::string specific(
        specificHookName(event.model.graphs[event.node.graph].nodes[event.node.node].code));
    const char* when = isPost ? "Post" : "Pre";
    run([&] {
      if (specific.empty() ||
          !call(specific + when, [&] { return specificArguments(event, isPost); })) {
        call(std::string("DefaultOp") + when, [&] { return defaultArguments(event, isPost); });
      }
    });
  }

  std::shared_ptr<const OutputSink> output_;
  py::object module_;
  py::object instance_;
  /// Python's id of the thread that is in the script, or 0.
  std::shared_ptr<std::atomic<uint64_t>> runningThread_ =
      std::make_shared<std::atomic<uint64_t>>(0);
};

}  // namespace

std::unique_ptr<Hooks> loadHooks(const std::string& path, const std::string& arguments,
                                 OutputSink output, const std::stop_token& stop) {
  auto hooks = std::make_unique<PythonHooks>(std::move(output));
  try {
    withContext(path, [&] { hooks->load(path, arguments, stop); });
  } catch (const Error&) {
    throwIfCancelled(stop);
    throw;
  }
  return hooks;
}

}  // namespace cs

#include "core/python/script_hooks.h"

#include "core/base/byte_source.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/python/bindings.h"
#include "core/python/dalgona.h"
#include "core/run/generation/generation.h"

namespace cs {
namespace {

class ScriptHooks : public Hooks {
 public:
  ScriptHooks(std::shared_ptr<PythonCaller> caller, RunKind kind,
              FunctionRef<py::object()> makeScript)
      : caller_(std::move(caller)), kind_(kind) {
    caller_->run([&] {
      script_ = share(makeScript());
      flushOutput();
      actsBefore_ = py::bool_(script_->attr("acts_before"));
      actsAfter_ = py::bool_(script_->attr("acts_after"));
      const py::object analysis = script_->attr("take_analysis")();
      if (!analysis.is_none()) dalgona_ = std::make_unique<DalgonaAnalysis>(analysis);
    });
  }
  ScriptHooks(const ScriptHooks&) = delete;
  ScriptHooks& operator=(const ScriptHooks&) = delete;

  ~ScriptHooks() override {
    const PyGILState_STATE gil = PyGILState_Ensure();
    dalgona_.reset();
    if (kind_ == RunKind::Debugged) callQuietly(script_->ptr(), "close");
    PyGILState_Release(gil);
  }

  void runStarted(const Model& model, int32_t graph, std::span<const Value> inputs) override {
    const Graph& main = model.graphs[graph];
    caller_->run([&] {
      if (dalgona_) dalgona_->callWithTensors("StartNetworkExecution", main, main.inputs, inputs);
      script_->attr("notify")("start");
    });
  }

  void runFinished(const Model& model, int32_t graph, std::span<const Value> outputs) override {
    const Graph& main = model.graphs[graph];
    caller_->run([&] {
      if (dalgona_) dalgona_->callWithTensors("EndNetworkExecution", main, main.outputs, outputs);
      script_->attr("notify")("end");
      flushOutput();
    });
  }

  void beforeOperator(const OperatorEvent& event) override { visit(event, false); }
  void afterOperator(const OperatorEvent& event) override { visit(event, true); }

  void endAnalysis() override {
    caller_->run([&] {
      // Letting go of the object closes the files that it left open.
      if (const auto analysis = std::move(dalgona_)) analysis->endAnalysis();
      flushOutput();
    });
  }

  void interrupt() override { caller_->interrupt(); }

  std::vector<Published> takePublished() override { return std::exchange(published_, {}); }

 private:
  void visit(const OperatorEvent& event, bool isAfter) {
    const bool acts = isAfter ? actsAfter_ : actsBefore_;
    if (!acts && !dalgona_) return;
    caller_->run([&] {
      if (dalgona_) dalgona_->callForOperator(event, isAfter);
      if (!acts) return;
      const Node& node = event.model.graphs[event.node.graph].nodes[event.node.node];
      const py::object requests = script_->attr("visit")(
          isAfter, toPython(operatorName(node)), toPython(shownName(node)), eventTupleOf(event));
      if (!requests.is_none()) grant(requests, event);
    });
  }

  /// `requests` is a `_running.Requests`.
  void grant(const py::object& requests, const OperatorEvent& event) {
    for (const py::handle output : requests.attr("outputs"))
      event.intervention.outputs.push_back(output.is_none() ? Value() : output.cast<Value>());
    if (const py::object message = requests.attr("pause"); !message.is_none())
      pause(utf8Of(message), event);
    if (kind_ == RunKind::Batch) return;
    for (const auto [name, number] : py::dict(requests.attr("published")))
      published_.push_back({utf8Of(name), event.node, number.cast<double>()});
  }

  void pause(const std::string& message, const OperatorEvent& event) const {
    event.intervention.pause = message;
    if (kind_ == RunKind::Debugged) return;
    flushOutput();
    fmt::print(stderr, "note: {}: {}\n", nodeLabel(event.model, event.node),
               message.empty() ? "a hook asks to pause" : printable(message));
  }

  std::shared_ptr<PythonCaller> caller_;
  RunKind kind_;
  SharedObject script_;
  std::unique_ptr<DalgonaAnalysis> dalgona_;
  bool actsBefore_ = false;
  bool actsAfter_ = false;
  std::vector<Published> published_;
};

py::list valuesOf(std::span<const Value> values) {
  py::list list;
  for (const Value& value : values) list.append(valueOrNone(value));
  return list;
}

}  // namespace

std::unique_ptr<Hooks> makeHooks(std::shared_ptr<PythonCaller> caller, RunKind kind,
                                 FunctionRef<py::object()> makeScript) {
  return std::make_unique<ScriptHooks>(std::move(caller), kind, makeScript);
}

std::unique_ptr<Hooks> makeHooks(std::shared_ptr<PythonCaller> caller, RunKind kind,
                                 const std::string& path, const std::string& arguments) {
  const Bytes source = withContext(path, [&] { return ByteSource::open(path).readAll(); });
  return withContext(path, [&] {
    return makeHooks(std::move(caller), kind, [&] {
      py::object script = fromPackage("_script", "load")(fromSystem(path), py::bytes(source.text()),
                                                         fromSystem(arguments));
      require(!script.is_none(),
              "it has no hooks: define a class with the file's name, {}, or mark a function with "
              "@circlescope.after",
              std::string_view(fileNameOf(path)).substr(0, fileNameOf(path).rfind('.')));
      return script;
    });
  });
}

std::unique_ptr<Hooks> loadHooks(const std::string& path, const std::string& arguments,
                                 const OutputSink& output) {
  return makeHooks(std::make_shared<PythonCaller>(PythonCaller::Host{output, output}),
                   RunKind::Batch, path, arguments);
}

py::tuple eventTupleOf(const OperatorEvent& event) {
  py::object position = py::none();
  py::object token = py::none();
  if (event.generation) {
    position = py::int_(event.generation->turn().end - 1);
    token = py::int_(event.generation->tokens()[event.generation->turn().end - 1]);
  }
  return py::make_tuple(handleOf(event.sharedModel), event.node.graph, event.node.node,
                        valuesOf(event.inputs), valuesOf(event.outputs), position, token);
}

}  // namespace cs

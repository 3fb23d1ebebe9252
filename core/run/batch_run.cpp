#include "core/run/batch_run.h"

#include <algorithm>
#include <chrono>

#include "core/run/interpreter.h"
#include "core/run/recorder.h"

namespace cs {
namespace {

double millisecondsOf(auto&& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

std::vector<NamedValue> outputsOf(Interpreter& interpreter, const Graph& graph,
                                  const BatchRequest& request) {
  std::vector<std::vector<Value>> byOutput(graph.outputs.size());
  for (const std::vector<Value>& inputs : request.runs) {
    const std::vector<Value> outputs = interpreter.run(request.entry.graph, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) byOutput[i].push_back(outputs[i]);
  }
  std::vector<NamedValue> named;
  for (size_t i = 0; i < byOutput.size(); ++i) {
    named.push_back({graph.tensors[graph.outputs[i]].name,
                     request.stacksRuns ? stack(byOutput[i]) : byOutput[i].back()});
  }
  return named;
}

/// The entry graph comes first, so its tensors keep their names where others repeat them.
std::vector<NamedValue> computedTensors(const Model& model, int32_t entry,
                                        const Recorder& recorder) {
  std::vector<NamedValue> computed;
  for (int32_t i = 0; i < std::ssize(model.graphs); ++i) {
    const int32_t index = i == 0 ? entry : i == entry ? 0 : i;
    const Graph& graph = model.graphs[index];
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      const Value& value = recorder[{index, id}];
      if (value)
        computed.push_back(
            {graph.tensors[id].name.empty() ? tensorLabel(graph, id) : graph.tensors[id].name,
             value});
    }
  }
  return computed;
}

}  // namespace

BatchResult runBatch(const ModelPtr& model, const BatchRequest& request) {
  Program program(model, request.options);
  const Graph& graph = model->graphs[request.entry.graph];
  Recorder recorder(*model);
  std::vector<Observer*> observers;
  if (request.keepsEveryTensor) observers.push_back(&recorder);
  if (request.hooks) observers.push_back(request.hooks);

  BatchResult result;
  try {
    Interpreter interpreter(program);
    interpreter.setObservers(observers);
    const double first =
        millisecondsOf([&] { result.outputs = outputsOf(interpreter, graph, request); });
    if (request.hooks) request.hooks->endAnalysis();
    if (request.repeats == 0) result.milliseconds.push_back(first);
    for (int64_t i = 0; i < request.repeats; ++i) {
      result.milliseconds.push_back(millisecondsOf([&] {
        Recorder everything(*model);
        Interpreter timed(program);
        timed.setObservers({&everything});
        outputsOf(timed, graph, request);
      }));
    }
  } catch (const std::exception& error) {
    result.failure = messageOf(error);
  }
  std::ranges::sort(result.milliseconds);
  result.computed = computedTensors(*model, request.entry.graph, recorder);
  return result;
}

}  // namespace cs

#include "core/run/batch_run.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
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

class Batch {
 public:
  Batch(const ModelPtr& model, const InputSet& inputs, const BatchRequest& request)
      : model_(*model), inputs_(inputs), request_(request), program_(model, request.options) {}

  /// Returns the milliseconds that the model took. A pass without a `result` is only timed, and
  /// goes on from the state that the last run left, as a runtime on a device does.
  double pass(const std::vector<Observer*>& observers, BatchResult* result) {
    const int64_t first = request_.record.value_or(0);
    const int64_t end = request_.record ? first + 1 : inputs_.size();
    double milliseconds = 0;
    for (int64_t index = first; index < end; ++index) {
      const InputRecord& record = read(index);
      if (result) addNotices(record, *result);
      std::vector<Value> outputs;
      const auto run = [&] {
        if (!interpreter_ || (result && !inputs_.request().isSequence))
          interpreter_.emplace(program_);
        interpreter_->setObservers(observers);
        outputs = interpreter_->run(request_.entry.graph, record.values);
      };
      milliseconds += millisecondsOf(
          [&] { record.name.empty() ? run() : withContext(printable(record.name), run); });
      if (result) result->records.push_back({record.name, named(outputs)});
      if (request_.progress) request_.progress(++runs_, (end - first) * (1 + request_.repeats));
    }
    return milliseconds;
  }

 private:
  const InputRecord& read(int64_t index) {
    if (index != loadedIndex_) loaded_ = inputs_.read(index);
    loadedIndex_ = index;
    return loaded_;
  }

  void addNotices(const InputRecord& record, BatchResult& result) {
    for (const std::string& notice : record.notices) {
      if (noticed_.insert(notice).second) result.notices.push_back(notice);
    }
  }

  std::vector<NamedValue> named(const std::vector<Value>& outputs) const {
    const Graph& graph = model_.graphs[request_.entry.graph];
    std::vector<NamedValue> values;
    for (size_t i = 0; i < outputs.size(); ++i)
      values.push_back({graph.tensors[graph.outputs[i]].name, outputs[i]});
    return values;
  }

  const Model& model_;
  const InputSet& inputs_;
  const BatchRequest& request_;
  Program program_;
  std::optional<Interpreter> interpreter_;
  InputRecord loaded_;
  int64_t loadedIndex_ = -1;
  int64_t runs_ = 0;
  std::set<std::string> noticed_;
};

}  // namespace

BatchResult runBatch(const ModelPtr& model, const InputSet& inputs, const BatchRequest& request) {
  Batch batch(model, inputs, request);
  Recorder recorder(*model);
  std::vector<Observer*> observers;
  if (request.keepsEveryTensor) observers.push_back(&recorder);
  if (request.hooks) observers.push_back(request.hooks);

  BatchResult result;
  try {
    {
      Recorder everything(*model);
      if (request.repeats > 0) observers.push_back(&everything);
      result.firstMilliseconds = batch.pass(observers, &result);
    }
    if (request.hooks) request.hooks->endAnalysis();
    if (request.repeats == 0) result.milliseconds.push_back(result.firstMilliseconds);
    for (int64_t i = 0; i < request.repeats; ++i) {
      Recorder everything(*model);
      result.milliseconds.push_back(batch.pass({&everything}, nullptr));
    }
  } catch (const std::exception& error) {
    result.failure = messageOf(error);
  }
  std::ranges::sort(result.milliseconds);
  result.computed = computedTensors(*model, request.entry.graph, recorder);
  return result;
}

std::vector<NamedValue> stackOutputs(const std::vector<RecordResult>& records) {
  std::vector<NamedValue> stacked;
  for (size_t output = 0; output < records.front().outputs.size(); ++output) {
    const std::string& name = records.front().outputs[output].name;
    std::vector<Value> values;
    for (const RecordResult& record : records) values.push_back(record.outputs[output].value);
    if (std::ranges::adjacent_find(values, std::not_equal_to(), &Value::shape) == values.end()) {
      stacked.push_back({name, stack(values)});
      continue;
    }
    for (size_t i = 0; i < values.size(); ++i)
      stacked.push_back({fmt::format("{}/{}", name, i), values[i]});
  }
  return stacked;
}

}  // namespace cs

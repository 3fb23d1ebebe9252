#include "core/run/batch_run.h"

#include <algorithm>
#include <chrono>

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/recorder.h"
#include "core/run/trial.h"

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

/// An error names the record.
std::vector<Value> runNamed(Runner& runner, const InputRecord& record,
                            const std::vector<Observer*>& observers) {
  const auto run = [&] { return runner.run(record.values, observers); };
  return record.name.empty() ? run() : withContext(printable(record.name), run);
}

class Batch {
 public:
  Batch(const ModelPtr& model, const TrialSetup& setup, const BatchRequest& request)
      : model_(*model), request_(request), trial_(model, setup), runners_(trial_.runners()) {}

  BatchResult run() {
    try {
      trial_.run([&](size_t lane, const InputRecord& record) { return work(lane, record); });
      if (request_.tookAll) request_.tookAll();
      request_.repeats == 0 ? result_.milliseconds.push_back(result_.firstMilliseconds) : repeat();
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {
      result_.failure = messageOf(error);
    }
    std::ranges::sort(result_.milliseconds);
    result_.notices = trial_.notices();
    return std::move(result_);
  }

 private:
  /// One record's run, as far as it came.
  struct Outcome {
    RecordResult record;
    std::vector<NamedValue> computed{};
    double milliseconds = 0;
    std::exception_ptr error{};
  };

  Trial::Conclusion work(size_t lane, const InputRecord& record) {
    Outcome outcome{{record.name, {}}};
    std::optional<Recorder> recorder;
    std::vector<Observer*> observers;
    // Before the hooks, so that a dump has the result that made a hook fail.
    if (request_.keepsEveryTensor || (request_.repeats > 0 && request_.repeatsKeepTensors))
      observers.push_back(&recorder.emplace(model_));
    if (trial_.setup().hooks) observers.push_back(trial_.setup().hooks);
    try {
      outcome.milliseconds = millisecondsOf(
          [&] { outcome.record.outputs = named(runNamed(runners_[lane], record, observers)); });
    } catch (const std::exception&) {
      outcome.error = std::current_exception();
    }
    if (request_.keepsEveryTensor)
      outcome.computed = computedTensors(model_, trial_.entry().graph, *recorder);
    return [this, outcome = std::move(outcome)]() mutable {
      result_.computed = std::move(outcome.computed);
      if (outcome.error) std::rethrow_exception(outcome.error);
      result_.firstMilliseconds += outcome.milliseconds;
      if (request_.take) request_.take(std::move(outcome.record));
    };
  }

  /// It goes on from the state that the last run left, as a runtime on a device does.
  void repeat() {
    Runner runner = runners_[0].stateful();
    runner.detachHooks();
    while (std::ssize(result_.milliseconds) < request_.repeats) {
      Recorder everything(model_);
      std::vector<Observer*> observers;
      if (request_.repeatsKeepTensors) observers.push_back(&everything);
      double milliseconds = 0;
      trial_.run([&](size_t, const InputRecord& record) {
        milliseconds += millisecondsOf([&] { runNamed(runner, record, observers); });
        return nullptr;
      });
      result_.milliseconds.push_back(milliseconds);
    }
  }

  std::vector<NamedValue> named(const std::vector<Value>& outputs) const {
    const Graph& graph = model_.graphs[trial_.entry().graph];
    std::vector<NamedValue> values;
    for (size_t i = 0; i < outputs.size(); ++i)
      values.push_back({graph.tensors[graph.outputs[i]].name, outputs[i]});
    return values;
  }

  const Model& model_;
  const BatchRequest& request_;
  Trial trial_;
  std::vector<Runner> runners_;
  BatchResult result_;
};

}  // namespace

BatchResult runBatch(const ModelPtr& model, TrialSetup setup, const BatchRequest& request) {
  // Runs that are timed have the cores to themselves.
  if (request.repeats > 0) setup.lanes = 1;
  if (setup.progress) {
    setup.progress = [report = setup.progress, passes = 1 + request.repeats, runs = int64_t{0}](
                         int64_t, int64_t records) mutable { report(++runs, records * passes); };
  }
  return Batch(model, setup, request).run();
}

}  // namespace cs

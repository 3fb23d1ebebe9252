#include "core/diagnose/evaluate/record_results.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/diagnose/compare/common_inputs.h"
#include "core/diagnose/evaluate/class_index.h"
#include "core/run/trial.h"

namespace cs {
namespace {

/// Runs the reference on records that were fitted to the model.
class Follower {
 public:
  Follower(const Reference& reference, const Model& model, const Graph& leader,
           const OutputMeaning& meaning, const TrialSetup& setup)
      : model_(model),
        referenceModel_(*reference.model),
        leader_(leader),
        graph_(reference.model->graphs[reference.graph]),
        meaning_(interpretOutputsLike(*reference.model, reference.graph, meaning)),
        runner_(reference.model, reference.graph, setup) {}

  Prediction run(const InputRecord& record) {
    const RecordInputs inputs{record.values, record.given.empty() ? record.values : record.given};
    return predict(
        meaning_,
        runner_.run(shareInputs(leader_, inputs, graph_,
                                pairInputs(model_, leader_, record.values, referenceModel_, graph_))
                        .values));
  }

 private:
  const Model& model_;
  const Model& referenceModel_;
  const Graph& leader_;
  const Graph& graph_;
  OutputMeaning meaning_;
  Runner runner_;
};

}  // namespace

RecordResults resultsOf(const ModelPtr& model, const Reference* reference, const TrialSetup& setup,
                        std::optional<ResultForm> form, std::vector<Value> outputs) {
  const int32_t graph = entryPoint(*model, setup.signature).graph;
  const ClassNames names = setup.records->classNames();
  RecordResults results{interpretOutputs(*model, graph, names.given, form),
                        setup.records->read(setup.record.value_or(0))};
  if (outputs.empty()) outputs = Runner(model, graph, setup).run(results.record.values);
  results.own = predict(results.meaning, outputs);
  try {
    std::vector<std::string> ignored;
    if (const Value label =
            ClassIndex(names, results.meaning, ignored).numberOf(results.record.label))
      results.truth = truthOf(results.meaning, label, results.own);
  } catch (const Error&) {
    // An evaluation says what is wrong with the labels.
    results.truth.reset();
  }
  if (reference) {
    results.reference = withContext(reference->label, [&] {
      return Follower(*reference, *model, model->graphs[graph], results.meaning, setup)
          .run(results.record);
    });
  }
  return results;
}

ScoresOverTime scoresOverTime(const ModelPtr& model, const Reference* reference, TrialSetup setup,
                              std::optional<ResultForm> form) {
  constexpr int64_t kSeries = 4;
  constexpr int64_t kMostNumbers = 50'000'000;
  setup.record.reset();
  setup.lanes = 1;
  Trial trial(model, setup);
  const OutputMeaning meaning =
      interpretOutputs(*model, trial.entry().graph, trial.records().classNames().given, form);
  Runner runner = trial.runner();
  std::optional<Follower> follower;
  if (reference)
    follower.emplace(*reference, *model, model->graphs[trial.entry().graph], meaning,
                     trial.setup());

  std::vector<ScoresOverTime::Series> all;
  trial.run([&](size_t, const InputRecord& record) {
    const Value own = predict(meaning, runner.run(record.values), 1).values;
    const Value theirs = follower ? follower->run(record).values : Value();
    if (record.index == 0)
      all.resize(meaning.form == ResultForm::Classes ? own.count()
                                                     : std::min(own.count(), kSeries));
    require(std::ssize(all) * trial.size() <= kMostNumbers, "the sequence has more than {} scores",
            kMostNumbers);
    const auto at = [](const Value& value, size_t i) {
      return std::cmp_less(i, value.count()) ? value.as<float>()[i] : NAN;
    };
    for (size_t i = 0; i < all.size(); ++i) {
      all[i].own.push_back(at(own, i));
      if (theirs) all[i].reference.push_back(at(theirs, i));
    }
    return nullptr;
  });

  for (int64_t i = 0; i < std::ssize(all); ++i) {
    all[i].name =
        all.size() == 1 && meaning.classNames.empty() ? "score"
        : meaning.form == ResultForm::Classes
            ? meaning.nameOfClass(all.size() == 1 ? std::ssize(meaning.classNames) - 1 : i)
            : fmt::format("[{}]", i);
  }
  std::ranges::stable_sort(all, std::greater(), [](const ScoresOverTime::Series& each) {
    return std::accumulate(each.own.begin(), each.own.end(), -INFINITY,
                           [](float peak, float x) { return std::max(peak, x); });
  });
  all.resize(std::min(std::ssize(all), kSeries));
  return {std::move(all), meaning.isProbability};
}

}  // namespace cs

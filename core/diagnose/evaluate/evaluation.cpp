#include "core/diagnose/evaluate/evaluation.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/compare/common_inputs.h"
#include "core/diagnose/evaluate/class_index.h"
#include "core/diagnose/evaluate/preprocessing_tries.h"
#include "core/diagnose/tokens/token_comparison.h"
#include "core/ir/convert.h"
#include "core/run/trial.h"

namespace cs {
namespace {

/// A mask with fewer pixels right than this is another answer.
constexpr double kSameMask = 0.99;

bool isOtherAnswer(const Score& score) {
  return score.hasClasses() && score.accuracy() < (score.form == ResultForm::Mask ? kSameMask : 1);
}

/// As many numbers as the output has, and not one class marked among them.
bool isRegressionTarget(const Value& label, const OutputMeaning& meaning) {
  if (!label || label.count() != meaning.classCount || !isNumeric(label.dtype())) return false;
  const Value reals = dequantize(label);
  const std::span<const float> numbers = reals.as<float>();
  return std::ranges::count(numbers, 1.0F) != 1 ||
         std::ranges::count(numbers, 0.0F) != label.count() - 1;
}

void keepMostNotable(std::vector<NotedRecord>& noted) {
  std::ranges::sort(noted, {}, [](const NotedRecord& each) {
    return std::tuple(!each.isChanged, !each.isWrong, -each.error, each.index);
  });
  noted.resize(std::min(noted.size(), Evaluation::kMostNoted));
}

class Evaluator {
 public:
  Evaluator(const ModelPtr& model, const Reference* reference, const TrialSetup& setup,
            const EvaluationRequest& request)
      : model_(model),
        reference_(reference),
        request_(request),
        trial_(withContext(request.label, [&] { return Trial(model, setup); })),
        graph_(model_->graphs[trial_.entry().graph]),
        runners_(trial_.runners()) {
    require(!trial_.records().isRandom(), "{}: evaluating needs data, and the inputs are random",
            request.label);
    result_.top = request.top;
    result_.isSequence = trial_.records().isSequence();
    if (!reference) return;
    require(reference->model != nullptr, "{}: only a model can be the reference of an evaluation",
            reference->label);
    result_.referenceLabel = reference->label;
    result_.reference.emplace();
    TrialSetup theirs = trial_.setup();
    if (theirs.hooks) theirs.hooks = &missingKernels_.emplace(*theirs.hooks);
    while (referenceRunners_.size() < trial_.lanes())
      referenceRunners_.emplace_back(reference->model, reference->graph, theirs);
  }

  Evaluation run() {
    trial_.run([&](size_t lane, const InputRecord& record) -> Trial::Conclusion {
      const auto judgeRecord = [&] { return judge(lane, record); };
      return [this, judged = record.name.empty() ? judgeRecord()
                                                 : withContext(printable(record.name),
                                                               judgeRecord)] { conclude(judged); };
    });
    require(result_.own.score.records > 0 || reference_ || request_.metric,
            "there is nothing to judge the answers by: give labels (--labels), a reference or a "
            "metric");
    for (Evaluation::Side* side :
         {&result_.own, result_.reference ? &*result_.reference : nullptr}) {
      if (side && side->metric) *side->metric /= static_cast<double>(result_.records);
    }
    keepMostNotable(result_.noted);
    std::erase_if(result_.distances, [](const OutputDistance& each) { return each.records == 0; });
    result_.skipped = trial_.skipped();
    const std::vector<std::string> ofInputs = trial_.notices();
    result_.notices.insert(result_.notices.begin(), ofInputs.begin(), ofInputs.end());
    if (const int64_t unlabelled = result_.records - result_.own.score.records;
        unlabelled > 0 && unlabelled < result_.records)
      result_.notices.push_back(
          fmt::format("there is no label for {}", plural(unlabelled, "record")));
    return std::move(result_);
  }

  /// Of other records with the same labels, once `run` has settled what they mean.
  double accuracyOn(RecordsPtr records, const OutputMeaning& meaning) {
    TrialSetup setup = trial_.setup();
    setup.records = std::move(records);
    setup.lanes = static_cast<int>(runners_.size());
    setup.progress = {};
    Score sum;
    Trial(model_, setup).run([&](size_t lane, const InputRecord& record) -> Trial::Conclusion {
      const Value label = classes_.numberOf(record.label);
      if (!label) return nullptr;
      const Prediction own = predict(meaning, runners_[lane].run(record.values), 1);
      return [&sum, score = scoreOf(meaning.form, own, truthOf(meaning, label, own))] {
        sum += score;
      };
    });
    return sum.accuracy();
  }

 private:
  struct Judged {
    NotedRecord note;
    Score own{};
    Score reference{};
    Score agreement{};
    std::vector<OutputDistance> distances{};
    /// Kept only for the user's metric.
    std::vector<Value> outputs{};
    std::vector<Value> referenceOutputs{};
    Value label{};
  };

  const Graph& referenceGraph() const { return reference_->model->graphs[reference_->graph]; }

  /// The first record's label may show that what looks like scores is a regression's result.
  void settle(const InputRecord& first) {
    const ClassNames names = trial_.records().classNames();
    OutputMeaning& meaning = result_.meaning;
    withContext(request_.label, [&] {
      meaning = interpretOutputs(*model_, trial_.entry().graph, names.given, request_.form);
      if (meaning.isGuess && isRegressionTarget(first.label, meaning))
        meaning.form = ResultForm::Values;
    });
    try {
      classes_ = ClassIndex(names, meaning, result_.notices);
    } catch (const Error& error) {
      if (!names.areFolders || !(reference_ || request_.metric)) throw;
      result_.notices.push_back(
          fmt::format("the folders are not taken for classes: {}", error.what()));
    }
    if (reference_) {
      withContext(reference_->label, [&] {
        inputPairs_ =
            pairInputs(*model_, graph_, first.values, *reference_->model, referenceGraph());
        theirMeaning_ = interpretOutputsLike(*reference_->model, reference_->graph, meaning);
      });
    }
    isSettled_ = true;
  }

  Judged judge(size_t lane, const InputRecord& record) {
    const bool isFirst = !isSettled_;
    if (isFirst) settle(record);
    const OutputMeaning& meaning = result_.meaning;
    Judged judged{.note = {.index = record.index}, .label = classes_.numberOf(record.label)};
    judged.outputs = withContext(request_.label, [&] { return runners_[lane].run(record.values); });
    const Prediction own = predict(meaning, judged.outputs, request_.top);
    const std::optional<Prediction> truth = truthFor(judged.label, own);
    if (truth) judged.own = scoreOf(meaning.form, own, *truth);
    std::optional<Prediction> theirs;
    if (reference_) {
      theirs = withContext(reference_->label,
                           [&] { return runReference(lane, record, isFirst, judged); });
      if (truth) judged.reference = scoreOf(meaning.form, *theirs, *truth);
      judged.agreement = scoreOf(meaning.form, own, *theirs);
    }
    NotedRecord& note = judged.note;
    note.isWrong = truth && isOtherAnswer(judged.own);
    note.isChanged = theirs && isOtherAnswer(judged.agreement);
    const ErrorSums& errors = (theirs ? judged.agreement : judged.own).errors;
    note.error = errors.nonFinite > 0 ? INFINITY : errors.noise;
    if (note.isWrong || note.isChanged || note.error > 0) {
      note.name = record.name;
      note.answer = describe(meaning, own);
      if (truth) note.truth = describe(meaning, *truth);
      if (theirs) note.referenceAnswer = describe(meaning, *theirs);
    }
    if (!request_.metric) judged.outputs = judged.referenceOutputs = {};
    return judged;
  }

  /// The user's metric may take labels that mean nothing to us.
  std::optional<Prediction> truthFor(const Value& label, const Prediction& own) const try {
    return label ? std::optional(truthOf(result_.meaning, label, own)) : std::nullopt;
  } catch (const Error&) {
    if (!request_.metric) throw;
    return std::nullopt;
  }

  Prediction runReference(size_t lane, const InputRecord& record, bool isFirst, Judged& judged) {
    const RecordInputs inputs{record.values, record.given.empty() ? record.values : record.given};
    const std::vector<Value>& theirs = judged.referenceOutputs = referenceRunners_[lane].run(
        shareInputs(graph_, inputs, referenceGraph(), inputPairs_).values);
    if (isFirst) {
      partners_ = pairOutputs(graph_, judged.outputs, referenceGraph(), theirs);
      for (const TensorId id : graph_.outputs)
        result_.distances.push_back({tensorLabel(graph_, id)});
      if (const auto partner = partners_[result_.meaning.output];
          partner && result_.meaning.form == ResultForm::Values)
        theirMeaning_.output = *partner;
    }
    judged.distances.resize(partners_.size());
    for (size_t i = 0; i < partners_.size(); ++i) {
      const Value& own = judged.outputs[i];
      if (partners_[i] && own.count() > 0 && own.count() == theirs[*partners_[i]].count())
        judged.distances[i] = OutputDistance::between(own, theirs[*partners_[i]]);
    }
    return predict(theirMeaning_, theirs, request_.top);
  }

  void conclude(const Judged& judged) {
    ++result_.records;
    const auto add = [&](Evaluation::Side& side, const Score& score,
                         const std::vector<Value>& outputs) {
      if (score.records > 0) side.score += score;
      if (request_.metric)
        side.metric = side.metric.value_or(0) + request_.metric(outputs, judged.label);
    };
    add(result_.own, judged.own, judged.outputs);
    if (reference_) {
      add(*result_.reference, judged.reference, judged.referenceOutputs);
      result_.agreement += judged.agreement;
    }
    for (size_t i = 0; i < judged.distances.size(); ++i)
      result_.distances[i] += judged.distances[i];
    const NotedRecord& note = judged.note;
    if (note.isChanged) result_.changed.push_back(note.index);
    if (note.isWrong) ++result_.wrong;
    if (note.isWrong || note.isChanged || note.error > 0) result_.noted.push_back(note);
    if (result_.noted.size() >= 2 * Evaluation::kMostNoted) keepMostNotable(result_.noted);
  }

  ModelPtr model_;
  const Reference* reference_;
  const EvaluationRequest& request_;
  Trial trial_;
  const Graph& graph_;
  std::vector<Runner> runners_;
  std::optional<MissingKernels> missingKernels_;
  std::vector<Runner> referenceRunners_;
  bool isSettled_ = false;
  ClassIndex classes_;
  OutputMeaning theirMeaning_;
  std::vector<TensorPair> inputPairs_;
  std::vector<std::optional<size_t>> partners_;
  Evaluation result_;
};

}  // namespace

const PreprocessingTry* Evaluation::betterPreprocessing() const {
  if (tries.empty()) return nullptr;
  // Of the records that two equally good ways disagree on, each wins half, give or take the root.
  const double gained = (tries[0].accuracy - triedAccuracy) * static_cast<double>(triedRecords);
  const double disputed =
      (2 - tries[0].accuracy - triedAccuracy) * static_cast<double>(triedRecords);
  return gained > std::max(1.0, std::sqrt(disputed)) ? tries.data() : nullptr;
}

Evaluation evaluate(const ModelPtr& model, const Reference* reference, const TrialSetup& setup,
                    const EvaluationRequest& request) {
  constexpr double kPoorAccuracy = 0.9;
  require(request.top >= 1, "top-k needs a k of at least 1");
  if (setup.records && setup.records->prompt())
    return withContext(request.label, [&] { return evaluateTokens(reference, setup, request); });
  Evaluator evaluator(model, reference, setup, request);
  Evaluation result = evaluator.run();
  if (request.triesPreprocessing && result.own.accuracy().value_or(1) < kPoorAccuracy &&
      !setup.carriesState() && !setup.record) {
    tryPreprocessing(*setup.records, result, [&](RecordsPtr records) {
      return evaluator.accuracyOn(std::move(records), result.meaning);
    });
  }
  return result;
}

}  // namespace cs

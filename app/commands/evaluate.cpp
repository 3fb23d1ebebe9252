#include <algorithm>

#include "app/commands/commands.h"
#include "app/commands/json.h"
#include "app/commands/run_arguments.h"
#include "app/commands/table_text.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/report/evaluation_report.h"
#include "core/diagnose/report/token_report.h"
#include "core/format/model_file.h"
#include "core/python/metric.h"

namespace cs {
namespace {

constexpr size_t kListed = 10;

/// circle-eval-diff's names, in the order of OutputDistance::measures.
constexpr std::pair<const char*, const char*> kMeasures[] = {
    {"--print_mae", "MAE"},
    {"--print_mape", "MAPE"},
    {"--print_mpeir", "MPEIR"},
    {"--print_mse", "MSE"},
    {"--print_top1_match", "Mean Top-1 match ratio"},
    {"--print_top5_match", "Mean Top-5 match ratio"}};

void printWorstClasses(const Evaluation& evaluation) {
  constexpr size_t kWorst = 5;
  std::vector<Score::OfClass> classes = evaluation.own.score.classes();
  std::erase_if(classes, [](const Score::OfClass& each) { return each.mistakes == 0; });
  if (classes.empty()) return;
  fmt::print("\nThe worst classes:\n");
  for (const Score::OfClass& each : std::span(classes).first(std::min(classes.size(), kWorst))) {
    fmt::print("  {}: {} of {} right; {} taken for {}\n",
               printable(evaluation.meaning.nameOfClass(each.index)), formatShare(each.share()),
               each.count, each.mistakes,
               printable(evaluation.meaning.nameOfClass(each.mistakenFor)));
  }
}

void printConfusion(const Evaluation& evaluation) {
  constexpr size_t kMostClasses = 16;
  const Score& score = evaluation.own.score;
  const Ints classes = classesIn(score);
  if (score.form != ResultForm::Classes || classes.empty() || classes.size() > kMostClasses) return;
  const size_t width = std::to_string(std::max(score.records, classes.back())).size() + 1;
  fmt::print("\nConfusion, with a row for each true class:\n{:>{}} ", "", width + 1);
  for (const int64_t answer : classes) fmt::print("{:>{}}", answer, width);
  for (const int64_t truth : classes) {
    fmt::print("\n{:>{}}:", truth, width + 1);
    for (const int64_t answer : classes) {
      const auto found = score.confusion.find({truth, answer});
      fmt::print("{:>{}}", found == score.confusion.end() ? "." : std::to_string(found->second),
                 width);
    }
    if (const std::string name = evaluation.meaning.nameOfClass(truth);
        name != std::to_string(truth))
      fmt::print("  {}", printable(name));
  }
  fmt::print("\n");
}

void printNoted(const Evaluation& evaluation) {
  if (evaluation.noted.empty()) return;
  const NotedRecord& first = evaluation.noted[0];
  const int64_t all = first.isChanged ? std::ssize(evaluation.changed)
                      : first.isWrong ? evaluation.wrong
                                      : std::ssize(evaluation.noted);
  const int64_t listed = std::min<int64_t>(all, kListed);
  fmt::print("\n{}:\n", first.isChanged ? "Changed" : first.isWrong ? "Wrong" : "Furthest off");
  for (const NotedRecord& each : std::span(evaluation.noted).first(listed)) {
    std::vector<std::string> parts;
    if (!each.answer.empty()) parts.push_back(each.answer);
    if (!each.referenceAnswer.empty()) parts.push_back("the reference has " + each.referenceAnswer);
    if (!each.truth.empty()) parts.push_back("the label is " + each.truth);
    const std::string number = fmt::format("record {}", each.index);
    fmt::print("  {}{}{}{}\n", number,
               each.name.empty() || each.name == number ? "" : " (" + printable(each.name) + ")",
               parts.empty() ? "" : ": ", printable(join(parts, "; ")));
  }
  if (all > listed && (first.isChanged || first.isWrong))
    fmt::print("  and {} more\n", all - listed);
}

void printTries(const Evaluation& evaluation) {
  if (evaluation.tries.empty()) return;
  fmt::print("\n{} score {} as they are, and if prepared otherwise:\n",
             plural(evaluation.triedRecords, "record"), formatShare(evaluation.triedAccuracy));
  for (const PreprocessingTry& each : evaluation.tries)
    fmt::print("  {:>6}  {} ({})\n", formatShare(each.accuracy), each.name, flagsFor(each.options));
}

class Evaluate : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("evaluate int8.tflite float.tflite --input test.npz");
    arguments.example("evaluate model.tflite --input digits/ --min-accuracy 95%");
    arguments.required("MODEL", request_.label, "The model to score");
    arguments.optional("REFERENCE", "", reference_,
                       "A model to score too, and to hold its answers against");
    arguments.positive("--top-k", request_.top, INT32_MAX,
                       "Also score the best so many classes (default 5)");
    arguments.choice("--form", form_, resultFormNames(),
                     "What the outputs are (default: as the model tells)");
    arguments.optional("--metric", "F.py", metric_,
                       "Score with the script's function metric(outputs, label)");
    arguments.optional("--min-accuracy", "SHARE", leastAccuracy_,
                       "Exit with 3 below this score: 0.95 or 95%");
    arguments.optional("--max-drop", "SHARE", mostDrop_,
                       "Exit with 3 further than this below the reference: 0.01 or 1%");
    arguments.flag("--json", isJson_, "Print JSON");
    run_.declare(arguments);
    run_.declarePrompt(arguments);
    run_.declareTarget(arguments);
    arguments.section("Measures of each output, as circle-eval-diff prints them");
    for (size_t i = 0; i < printsMeasure_.size(); ++i)
      arguments.flag(kMeasures[i].first, printsMeasure_[i], kMeasures[i].second);
  }

  int run() override {
    Gates gates;
    if (!leastAccuracy_.empty()) gates.leastAccuracy = parseShare(leastAccuracy_, false);
    if (!mostDrop_.empty()) gates.mostDrop = parseShare(mostDrop_, true);
    require(
        !reference_.empty() || (!gates.mostDrop && std::ranges::count(printsMeasure_, true) == 0),
        "--max-drop and the measures of circle-eval-diff need a reference");
    const Evaluation evaluation = evaluated();
    printNotices(evaluation.notices);
    const std::vector<GateResult> verdicts = applyGates(evaluation, gates);
    const bool passes = std::ranges::all_of(verdicts, &GateResult::passes);
    if (isJson_) {
      Json json = evaluationAsJson(evaluation);
      json["passes"] = verdicts.empty() ? Json() : Json(passes);
      printJson(json);
    } else {
      print(evaluation);
      for (const GateResult& verdict : verdicts) fmt::print("{}\n", verdict.sentence);
    }
    return run_.statusAfter(passes ? 0 : kFoundFault);
  }

 private:
  Evaluation evaluated() {
    Progress progress("Evaluating",
                      metric_.empty() ? run_.progressStyle() : Progress::Style::Lines);
    const ModelPtr model = std::make_shared<Model>(loadModel(request_.label));
    std::optional<Reference> reference;
    if (!reference_.empty())
      reference =
          referenceTo(std::make_shared<Model>(loadModel(reference_)), reference_, run_.signature());
    request_.form = findResultForm(form_);
    run_.splitBatches();
    const TrialSetup setup = run_.setupFor(model, request_.label, progress, isJson_);
    if (!metric_.empty())
      request_.metric = loadMetric(metric_, isJson_ ? printToStderr : OutputSink());
    Evaluation evaluation = evaluate(model, reference ? &*reference : nullptr, setup, request_);
    run_.endHooks();
    return evaluation;
  }

  void print(const Evaluation& evaluation) const {
    if (evaluation.tokens) printTable(positionTable(*evaluation.tokens));
    fmt::print("{}\n", join(summaryOf(evaluation), "\n"));
    if (evaluation.tokens) return;
    for (size_t i = 0; i < printsMeasure_.size(); ++i) {
      for (const OutputDistance& output : evaluation.distances) {
        if (printsMeasure_[i])
          fmt::print("{} for {} is {:g}\n", kMeasures[i].second, printable(output.name),
                     output.measures()[i].second);
      }
    }
    printWorstClasses(evaluation);
    printConfusion(evaluation);
    printNoted(evaluation);
    printTries(evaluation);
    if (const std::string advice = adviceOn(evaluation); !advice.empty())
      fmt::print("{}\n", advice);
  }

  EvaluationRequest request_{.label = {}};
  std::string reference_;
  std::string form_;
  std::string metric_;
  std::string leastAccuracy_;
  std::string mostDrop_;
  std::array<bool, std::size(kMeasures)> printsMeasure_{};
  bool isJson_ = false;
  RunArguments run_;
};

}  // namespace

Subcommand evaluateCommand() {
  return {"evaluate", "Score a model's answers on a data set, alone or beside a reference",
          std::make_unique<Evaluate>()};
}

}  // namespace cs

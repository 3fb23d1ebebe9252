#include <unistd.h>

#include "app/commands/commands.h"
#include "app/commands/json.h"
#include "app/commands/progress.h"
#include "app/commands/run_arguments.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/hdf5_records.h"
#include "core/data/tensor_export.h"
#include "core/diagnose/report/evaluation_report.h"
#include "core/format/model_file.h"
#include "core/ir/convert.h"
#include "core/run/batch_run.h"
#include "core/run/output_stack.h"

namespace cs {
namespace {

std::string firstElements(const Value& value) {
  constexpr int64_t kShown = 10;
  std::vector<std::string> elements;
  for (int64_t i = 0; i < std::min(kShown, value.count()); ++i)
    elements.push_back(printable(formatElement(value, i)));
  if (value.count() > kShown) elements.emplace_back("…");
  return join(elements, " ");
}

double medianOf(const std::vector<double>& ascending) { return ascending[ascending.size() / 2]; }

/// Keeps of each record only what will be printed or written.
class Outputs {
 public:
  /// `path` is empty if nothing is written.
  Outputs(const TrialSetup& setup, std::string path, bool isJson,
          std::optional<OutputMeaning> meaning)
      : path_(std::move(path)), isJson_(isJson), meaning_(std::move(meaning)) {
    if (formatByName(path_) == DataFormat::Hdf5) hdf5_.emplace(path_);
    if (!setup.records->isCollection() || setup.record) return;
    const bool writesStack = !path_.empty() && !hdf5_;
    stack_.emplace(setup.records->size(),
                   writesStack ? OutputStack::Keeps::Values : OutputStack::Keeps::Types);
  }

  void add(RecordResult record) {
    if (!record.name.empty()) names_.push_back(record.name);
    if (!isJson_) describe(record);
    if (meaning_) addAnswer(record);
    if (hdf5_) hdf5_->add(record.outputs);
    if (stack_) return stack_->add(record.outputs);
    single_ = std::move(record.outputs);
  }

  void write() {
    if (hdf5_) return std::move(*hdf5_).save();
    if (!path_.empty()) exportValues(path_, stack_ ? stack_->values() : single_);
  }

  std::string text() const { return text_ + answerText_; }
  const Json& answers() const { return answers_; }
  const std::vector<std::string>& recordNames() const { return names_; }

  Json types() const {
    Json types = Json::array();
    const auto add = [&](const std::string& name, const TensorType& type) {
      types.push_back({{"name", name}, {"type", nameOf(type.dtype)}, {"shape", type.shape}});
    };
    if (stack_) {
      for (const OutputStack::Entry& entry : stack_->entries()) add(entry.name, entry.type);
    } else {
      for (const auto& [name, value] : single_) add(name, value.type());
    }
    return types;
  }

 private:
  void describe(const RecordResult& record) {
    const std::string prefix = record.name.empty() ? "" : printable(record.name) + ": ";
    for (const auto& [name, value] : record.outputs) {
      text_ += fmt::format("{}{} {}: {}\n", prefix, printable(name), formatType(value.type()),
                           firstElements(value));
    }
  }

  void addAnswer(const RecordResult& record) {
    std::vector<Value> outputs;
    for (const NamedValue& output : record.outputs) outputs.push_back(output.value);
    const Prediction prediction = predict(*meaning_, outputs);
    if (isJson_) return answers_.push_back(predictionAsJson(*meaning_, prediction));
    std::vector<std::string> parts;
    for (const ClassScore& each : prediction.classes)
      parts.push_back(cs::describe(*meaning_, each));
    for (const Box& box : prediction.boxes) {
      parts.push_back(fmt::format("{} from {:.2f},{:.2f} to {:.2f},{:.2f}",
                                  cs::describe(*meaning_, {box.kind, box.score}), box.left, box.top,
                                  box.right, box.bottom));
    }
    if (parts.empty()) return;
    answerText_ += fmt::format("{}{}: {}\n", prediction.boxes.empty() ? "Top classes" : "Boxes",
                               record.name.empty() ? "" : " of " + printable(record.name),
                               printable(join(parts, prediction.boxes.empty() ? ", " : "; ")));
  }

  std::string path_;
  bool isJson_;
  std::optional<OutputMeaning> meaning_;
  Json answers_ = Json::array();
  std::string answerText_;
  std::optional<OutputStack> stack_;
  std::vector<NamedValue> single_;
  /// HDF5 has a place for each record, so they need no stacking.
  std::optional<Hdf5Writer> hdf5_;
  std::vector<std::string> names_;
  std::string text_;
};

class Run : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("run model.tflite --input cat.jpg --output out.npz");
    arguments.example("run model.tflite --repeat 20 --threads 2");
    arguments.required("MODEL", path_, "The model");
    arguments.optional("--output", "F.npz", output_,
                       "Write the outputs: as .npz or .h5, or a single one as .npy, .csv or .bin");
    arguments.optional("--dump", "F.npz", dump_,
                       "Write every computed tensor as .npz or .h5, also if the run stops early");
    arguments.positive("--repeat", repeats_, 1'000'000, "Time this many runs after the first");
    arguments.flag("--no-history", dropsTensors_,
                   "Time runs that keep only the outputs, as evaluate's do");
    arguments.choice("--form", form_, resultFormNames(),
                     "What the outputs are (default: as the model tells)");
    arguments.flag("--json", isJson_, "Print JSON");
    run_.declare(arguments);
    run_.declareTarget(arguments);
  }

  FileUses files() const override {
    return run_.addedTo(
        {.model = path_, .outputs = {{output_, tensorExtensions()}, {dump_, archiveExtensions()}}});
  }

  int run() override {
    Progress progress("Running", run_.progressStyle());
    const ModelPtr model = std::make_shared<Model>(loadModel(path_));
    requireRoomFor(output_, std::ssize(run_.entryOf(*model, path_).outputs));
    const TrialSetup setup = run_.setupFor(model, path_, progress, isJson_);
    Outputs outputs(setup, output_, isJson_, meaningOf(*model, setup));
    const BatchRequest request{.take = [&](RecordResult record) { outputs.add(std::move(record)); },
                               .tookAll = [&] { run_.endHooks(); },
                               .keepsEveryTensor = !dump_.empty(),
                               .repeats = repeats_,
                               .repeatsKeepTensors = !dropsTensors_};
    const BatchResult result = runBatch(model, setup, request);
    progress.finish();
    printNotices(result.notices);
    if (!result.computed.empty()) exportValues(dump_, result.computed);
    require(result.failure.empty(), "{}: {}", path_, result.failure);
    outputs.write();
    isJson_ ? printAsJson(result, outputs) : print(result, outputs);
    return run_.statusAfter(0);
  }

 private:
  /// Nothing unless the outputs are known to be answers that a few words can give.
  std::optional<OutputMeaning> meaningOf(const Model& model, const TrialSetup& setup) const try {
    OutputMeaning meaning =
        interpretOutputs(model, run_.entryOf(model, path_).graph, setup.records->classNames().given,
                         findResultForm(form_));
    const bool isWorded = meaning.form == ResultForm::Classes ||
                          meaning.form == ResultForm::Boxes ||
                          meaning.form == ResultForm::Keypoints;
    // Scripts read the plain lines, and bare class numbers would add nothing to them.
    const bool isWanted =
        isJson_ || !form_.empty() || !meaning.classNames.empty() || isatty(STDOUT_FILENO) != 0;
    return isWorded && isWanted && !meaning.isGuess ? std::optional(std::move(meaning))
                                                    : std::nullopt;
  } catch (const Error& error) {
    require(form_.empty(), "{}: {}", path_, error.what());
    return std::nullopt;
  }

  static void printAsJson(const BatchResult& result, const Outputs& outputs) {
    Json json{{"outputs", outputs.types()},
              {"run_ms",
               {{"min", result.milliseconds.front()},
                {"median", medianOf(result.milliseconds)},
                {"first", result.firstMilliseconds}}},
              {"notices", result.notices}};
    if (!outputs.recordNames().empty()) json["records"] = outputs.recordNames();
    if (!outputs.answers().empty()) json["results"] = outputs.answers();
    printJson(json);
  }

  void print(const BatchResult& result, const Outputs& outputs) const {
    fmt::print("{}", outputs.text());
    if (repeats_ > 0) {
      fmt::print("{}: min {:.3f} ms, median {:.3f} ms\n", plural(repeats_, "run"),
                 result.milliseconds.front(), medianOf(result.milliseconds));
    }
  }

  std::string path_;
  std::string output_;
  std::string dump_;
  std::string form_;
  int64_t repeats_ = 0;
  bool dropsTensors_ = false;
  bool isJson_ = false;
  RunArguments run_;
};

}  // namespace

Subcommand runCommand() {
  return {"run", "Run a model, and print or save its tensors", std::make_unique<Run>()};
}

}  // namespace cs

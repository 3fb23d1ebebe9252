#include "app/commands/commands.h"
#include "app/commands/input_options.h"
#include "app/commands/json.h"
#include "app/commands/progress.h"
#include "app/commands/rounding_option.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/hdf5_records.h"
#include "core/data/tensor_export.h"
#include "core/format/model_file.h"
#include "core/ir/convert.h"
#include "core/python/hooks.h"
#include "core/run/batch_run.h"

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

class Run : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("run model.tflite --input cat.jpg --output out.npz");
    arguments.example("run model.tflite --repeat 20 --threads 2");
    arguments.required("MODEL", path_, "The model");
    arguments.optional("--signature", "KEY", signature_,
                       "Run this signature instead of subgraph 0");
    arguments.optional("--output", "F.npz", output_,
                       "Write the outputs: as .npz or .h5, or a single one as .npy, .csv or .bin");
    arguments.optional("--dump", "F.npz", dump_,
                       "Write every computed tensor as .npz or .h5, also if the run stops early");
    arguments.optional("--hooks", "F.py", hooks_, "Attach a Python script's hooks");
    arguments.choice(
        "--conventions", conventions_, {"tflite", "circle"},
        "Where TFLite and ONE compute differently, follow this one instead of the model's format");
    rounding_.declare(arguments);
    arguments.choice("--order", order_, {"stored", "depth-first"},
                     "The order of execution (default stored: ONE's plan, or else the file's)");
    arguments.positive("--threads", threads_, 256,
                       "Share the work of large operators among this many threads");
    arguments.positive("--repeat", request_.repeats, 1'000'000,
                       "Time this many runs after the first");
    arguments.positive(
        "--max-steps", request_.options.stepLimit, INT64_MAX,
        fmt::format("Fail after this many operators (default {})", limits::kDefaultSteps));
    arguments.flag("--json", isJson_, "Print JSON");
    declareInputOptions(arguments, inputs_, record_);
  }

  FileUses files() const override {
    return {.model = path_,
            .inputs = inputs_.sources,
            .script = hooks_,
            .outputs = {{output_, tensorExtensions()}, {dump_, archiveExtensions()}}};
  }

  int run() override {
    Progress progress("Running",
                      hooks_.empty() ? Progress::Style::InPlace : Progress::Style::Lines);
    const ModelPtr model = std::make_shared<Model>(loadModel(path_));
    request_.entry = withContext(path_, [&] { return entryPoint(*model, signature_); });
    requireRoomFor(output_, std::ssize(request_.entry.outputs));
    const InputSet inputs(model, request_.entry, inputs_);
    const std::unique_ptr<Hooks> hooks =
        hooks_.empty() ? nullptr : loadHooks(hooks_, {}, isJson_ ? printToStderr : OutputSink());
    if (record_ >= 0) request_.record = record_;
    request_.progress = progress.reporter();
    request_.hooks = hooks.get();
    request_.keepsEveryTensor = !dump_.empty();
    request_.options.threads = static_cast<int>(threads_);
    request_.options.rounding = rounding_.value();
    if (order_ == "depth-first") request_.options.order = Order::DepthFirst;
    if (!conventions_.empty())
      request_.options.conventions = conventions_ == "circle" ? Format::Circle : Format::Tflite;

    const BatchResult result = runBatch(model, inputs, request_);
    progress.finish();
    printNotices(result.notices);
    if (!result.computed.empty()) exportValues(dump_, result.computed);
    require(result.failure.empty(), "{}: {}", path_, result.failure);
    const bool isStacked = inputs.isCollection() && !request_.record;
    const std::vector<NamedValue> outputs =
        isStacked ? stackOutputs(result.records) : result.records[0].outputs;
    if (!output_.empty()) writeOutputs(result, outputs);
    isJson_ ? printAsJson(result, outputs) : print(result);
    return 0;
  }

 private:
  static void printToStderr(const std::string& text) { fmt::print(stderr, "{}", text); }

  /// HDF5 has a place for each record, so they need no stacking.
  void writeOutputs(const BatchResult& result, const std::vector<NamedValue>& outputs) const {
    if (formatByName(output_) != DataFormat::Hdf5) return exportValues(output_, outputs);
    std::vector<std::vector<NamedValue>> records;
    for (const RecordResult& record : result.records) records.push_back(record.outputs);
    writeHdf5Records(output_, records);
  }

  static double medianOf(const std::vector<double>& ascending) {
    return ascending[ascending.size() / 2];
  }

  static void printAsJson(const BatchResult& result, const std::vector<NamedValue>& outputs) {
    Json json{{"outputs", Json::array()},
              {"run_ms",
               {{"min", result.milliseconds.front()},
                {"median", medianOf(result.milliseconds)},
                {"first", result.firstMilliseconds}}},
              {"notices", result.notices}};
    for (const auto& [name, value] : outputs) {
      json["outputs"].push_back(
          {{"name", name}, {"type", nameOf(value.dtype())}, {"shape", value.shape()}});
    }
    for (const RecordResult& record : result.records) {
      if (!record.name.empty()) json["records"].push_back(record.name);
    }
    printJson(json);
  }

  void print(const BatchResult& result) const {
    for (const RecordResult& record : result.records) {
      const std::string prefix = record.name.empty() ? "" : printable(record.name) + ": ";
      for (const auto& [name, value] : record.outputs) {
        fmt::print("{}{} {}: {}\n", prefix, printable(name), formatType(value.type()),
                   firstElements(value));
      }
    }
    if (request_.repeats > 0) {
      fmt::print("{}: min {:.3f} ms, median {:.3f} ms\n", plural(request_.repeats, "run"),
                 result.milliseconds.front(), medianOf(result.milliseconds));
    }
  }

  std::string path_;
  InputRequest inputs_;
  int64_t record_ = -1;
  std::string signature_;
  std::string output_;
  std::string dump_;
  std::string hooks_;
  std::string conventions_;
  RoundingOption rounding_;
  std::string order_;
  int64_t threads_ = 1;
  bool isJson_ = false;
  BatchRequest request_;
};

}  // namespace

Subcommand runCommand() {
  return {"run", "Run a model, and print or save its tensors", std::make_unique<Run>()};
}

}  // namespace cs

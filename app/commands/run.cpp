#include "app/commands/commands.h"
#include "app/commands/json.h"
#include "core/base/error.h"
#include "core/base/text.h"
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
    arguments.required("MODEL", path_, "The model");
    arguments.repeatable("--input", "[NAME=]FILE", inputs_,
                         "Input data; without any, seeded random values");
    arguments.optional("--signature", "KEY", signature_,
                       "Run this signature instead of subgraph 0");
    arguments.flag("--sequence", request_.stacksRuns,
                   "Run once per entry of the inputs' first axis, keeping the state");
    arguments.optional("--output", "F.npz", output_, "Write the outputs");
    arguments.optional("--dump", "F.npz", dump_,
                       "Write every computed tensor, also if the run stops early");
    arguments.optional("--hooks", "F.py", hooks_, "Attach a script in dalgona's convention");
    arguments.choice(
        "--conventions", conventions_, {"tflite", "circle"},
        "Where TFLite and ONE compute differently, follow this one instead of the model's format");
    arguments.positive("--threads", threads_, 256, "Threads for convolutions and matrix products");
    arguments.positive("--repeat", request_.repeats, 1'000'000,
                       "Time this many runs after the first");
    arguments.positive(
        "--max-steps", request_.options.stepLimit, INT64_MAX,
        fmt::format("Fail after this many operators (default {})", limits::kDefaultSteps));
    arguments.flag("--json", isJson_, "Print JSON");
  }

  int run() override {
    const ModelPtr model = std::make_shared<Model>(loadModel(path_));
    request_.entry = withContext(path_, [&] { return entryPoint(*model, signature_); });
    Inputs inputs = withContext(
        path_, [&] { return loadInputs(*model, request_.entry, inputs_, request_.stacksRuns); });
    printNotices(inputs.notices);
    const std::unique_ptr<Hooks> hooks =
        hooks_.empty() ? nullptr : loadHooks(hooks_, {}, isJson_ ? printToStderr : OutputSink());
    request_.runs = std::move(inputs.runs);
    request_.hooks = hooks.get();
    request_.keepsEveryTensor = !dump_.empty();
    request_.options.threads = static_cast<int>(threads_);
    if (!conventions_.empty())
      request_.options.conventions = conventions_ == "circle" ? Format::Circle : Format::Tflite;

    const BatchResult result = runBatch(model, request_);
    if (!result.computed.empty()) writeNpz(dump_, result.computed);
    require(result.failure.empty(), "{}: {}", path_, result.failure);
    if (!output_.empty()) writeNpz(output_, result.outputs);
    print(result);
    return 0;
  }

 private:
  static void printToStderr(const std::string& text) { fmt::print(stderr, "{}", text); }

  void print(const BatchResult& result) const {
    const double least = result.milliseconds.front();
    const double median = result.milliseconds[result.milliseconds.size() / 2];
    if (isJson_) {
      Json outputs = Json::array();
      for (const auto& [name, value] : result.outputs) {
        outputs.push_back(
            {{"name", name}, {"type", nameOf(value.dtype())}, {"shape", value.shape()}});
      }
      printJson({{"outputs", outputs}, {"run_ms", {{"min", least}, {"median", median}}}});
      return;
    }
    for (const auto& [name, value] : result.outputs) {
      fmt::print("{} {}: {}\n", printable(name), formatType(value.type()), firstElements(value));
    }
    if (request_.repeats > 0)
      fmt::print("{}: min {:.3f} ms, median {:.3f} ms\n", plural(request_.repeats, "run"), least,
                 median);
  }

  std::string path_;
  std::vector<std::string> inputs_;
  std::string signature_;
  std::string output_;
  std::string dump_;
  std::string hooks_;
  std::string conventions_;
  int64_t threads_ = 1;
  bool isJson_ = false;
  BatchRequest request_;
};

}  // namespace

Subcommand runCommand() { return {"run", "Run a model", std::make_unique<Run>()}; }

}  // namespace cs

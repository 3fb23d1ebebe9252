#include "app/commands/run_arguments.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/inputs/inputs.h"
#include "core/python/hooks.h"

namespace cs {
namespace {

void printToStderr(const std::string& text) { fmt::print(stderr, "{}", text); }

}  // namespace

void InputArguments::declare(Arguments& arguments) {
  arguments.section("Inputs");
  arguments.repeatable("--input", "[NAME=]SOURCE", sources_,
                       "A tensor file, an image, a folder, random[:SEED] or const:VALUE; repeat it "
                       "for several inputs (default random)");
  arguments.index("--record", record_, "Take this record of a data set, counted from 0");
  arguments.flag("--sequence", isSequence_,
                 "Run once per entry of the inputs' first axis, keeping the state");
  arguments.choice("--resize", image_.resize, {"stretch", "crop", "pad"},
                   "How an image of other proportions is made to fit (default stretch)");
  arguments.choice("--channels", image_.channels, {"rgb", "bgr"},
                   "The order of an image's channels (default rgb)");
  arguments.optional("--mean", "M[,M,M]", image_.mean,
                     "Subtracted from an image's pixels, which run from 0 to 255");
  arguments.optional("--std", "S[,S,S]", image_.deviation, "What they are then divided by");
  arguments.section();
}

std::vector<InputSource> InputArguments::sources() const {
  std::vector<InputSource> sources;
  for (const std::string& text : sources_) sources.push_back(parseInputSource(text));
  return sources;
}

std::optional<int64_t> InputArguments::record() const {
  return record_ < 0 ? std::nullopt : std::optional(record_);
}

void RunArguments::declare(Arguments& arguments) {
  inputs_.declare(arguments);
  arguments.section("Running");
  arguments.optional("--signature", "KEY", signature_, "Run this signature instead of subgraph 0");
  arguments.optional("--hooks", "F.py", script_, "Attach a Python script's hooks and kernels");
  arguments.choice(
      "--conventions", conventions_, {"tflite", "circle"},
      "Where TFLite and ONE compute differently, follow this one instead of the model's format");
  arguments.choice("--rounding", rounding_, {"double", "single"},
                   "Round integer sums twice, as the reference kernels do (default), or once, as "
                   "XNNPACK does");
  arguments.choice("--order", order_, {"stored", "depth-first"},
                   usualOrder_ == Order::Stored
                       ? "The order of execution (default stored: ONE's plan, or else the file's)"
                       : "The order of execution (default dalgona's)");
  arguments.positive("--threads", threads_, 256,
                     "Share the records, or else the work of large operators, among this many "
                     "threads (default: records on every core, an operator on one)");
  arguments.positive("--max-steps", stepLimit_, INT64_MAX,
                     fmt::format("Fail after this many operators (default {})", stepLimit_));
  arguments.section();
}

void RunArguments::declareTarget(Arguments& arguments) {
  arguments.section("Running");
  arguments.choice("--target", target_, {"tflite", "micro"},
                   "Where TFLite and TFLite Micro compute differently, follow this one");
  arguments.section();
}

EntryPoint RunArguments::entryOf(const Model& model, const std::string& path) const {
  return withContext(path, [&] { return entryPoint(model, signature_); });
}

FileUses RunArguments::addedTo(FileUses uses) const {
  uses.inputs = inputs_.sources();
  uses.script = script_;
  return uses;
}

Progress::Style RunArguments::progressStyle() const {
  return script_.empty() ? Progress::Style::InPlace : Progress::Style::Lines;
}

RunOptions RunArguments::options() const {
  RunOptions options{.followsMicro = target_ == "micro",
                     .rounding = rounding_ == "single" ? Rounding::Single : Rounding::Double,
                     .threads = std::max(static_cast<int>(threads_), 1),
                     .order = usualOrder_,
                     .stepLimit = stepLimit_};
  if (!conventions_.empty())
    options.conventions = conventions_ == "circle" ? Format::Circle : Format::Tflite;
  if (!order_.empty()) options.order = order_ == "stored" ? Order::Stored : Order::DepthFirst;
  return options;
}

TrialSetup RunArguments::setupFor(const ModelPtr& model, const std::string& path,
                                  Progress& progress, bool printsJson) {
  RecordsPtr records = openRecords(model, entryOf(*model, path), inputs_.request());
  if (!script_.empty()) hooks_ = loadHooks(script_, {}, printsJson ? printToStderr : OutputSink());
  return {.records = std::move(records),
          .record = inputs_.record(),
          .signature = signature_,
          .options = options(),
          .hooks = hooks_.get(),
          .lanes = static_cast<int>(threads_),
          .progress = progress.reporter()};
}

void RunArguments::endHooks() {
  if (hooks_) hooks_->endAnalysis();
}

}  // namespace cs

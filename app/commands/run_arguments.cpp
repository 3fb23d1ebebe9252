#include "app/commands/run_arguments.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/python/hooks.h"
#include "core/run/generation/language_model.h"
#include "core/run/open_records.h"

namespace cs {

void printToStderr(const std::string& text) { fmt::print(stderr, "{}", text); }

void InputArguments::declare(Arguments& arguments) {
  arguments.section("Inputs");
  arguments.repeatable(
      "--input", "[NAME=]SOURCE", sources_,
      "A tensor file, an image, a sound, a folder, random[:SEED] or const:VALUE; repeat it "
      "for several inputs (default random). NAME may have wildcards, and * means the rest");
  arguments.index("--record", record_, "Take this record of a data set, counted from 0");
  arguments.flag("--sequence", request_.isSequence,
                 "Run once per entry of the inputs' first axis, keeping the state");
  arguments.flag("--split", request_.splitsBatch,
                 "Take a batch as a data set, also where the model's batch is dynamic");
  arguments.optional("--labels", "F", labels_,
                     "A label for each record, or the names of the classes");
  arguments.optional("--label-column", "COLUMN", request_.labelColumn,
                     "The title or the index of a table's labels");
  arguments.optional("--classes", "F", classes_, "The names of the classes, one on each line");
  arguments.optional("--preprocess", "MODEL", request_.frontEnd,
                     "A model that takes the data, and makes the inputs");
  arguments.choice("--resize", image_.resize, {"stretch", "crop", "pad"},
                   "How an image of other proportions is made to fit (default stretch)");
  arguments.choice("--resampling", image_.resampling, {"pillow", "tensorflow"},
                   "Resize as this library does (default pillow)");
  arguments.choice("--channels", image_.channels, {"rgb", "bgr"},
                   "The order of an image's channels (default rgb)");
  arguments.optional("--mean", "M[,M,M]", image_.mean,
                     "Subtracted from an image's pixels, which run from 0 to 255");
  arguments.optional("--std", "S[,S,S]", image_.deviation, "What they are then divided by");
  arguments.flag("--normalize", image_.normalizesArrays,
                 "Apply --channels, --mean and --std to arrays too");
  arguments.positive("--sample-rate", request_.sound.rate, 1'000'000,
                     "Resample a sound to so many Hz (default: the model's metadata)");
  arguments.positive("--hop", request_.sound.hop, INT32_MAX,
                     "Samples from one window of a sound to the next (default: a window)");
  arguments.section();
}

void InputArguments::declarePrompt(Arguments& arguments) {
  arguments.section("Language models");
  arguments.optional("--tokens", "N,N,...", tokens_, "The prompt, as the numbers of its tokens");
  arguments.optional("--prompt", "TEXT", generation_.prompt, "The prompt, in words");
  arguments.index("--steps", steps_,
                  fmt::format("Add so many tokens (default {})", GenerationRequest().steps));
  arguments.optional("--tokenizer", "F", generation_.tokenizer,
                     "A SentencePiece model (default: the bundle's)");
  arguments.optional("--prefill", "KEY", generation_.prefill,
                     "The signature for the prompt, or none (default: the narrowest that fits)");
  arguments.repeatable(
      "--wire", "INPUT=SOURCE", wires_,
      "Feed an input from an output, or with @tokens, @positions, @mask or @zeros");
  arguments.optional("--logits", "OUTPUT", generation_.logits, "The output that scores the tokens");
  arguments.section();
}

InputRequest InputArguments::request() const {
  InputRequest request = request_;
  for (const std::string& text : sources_) request.sources.push_back(parseInputSource(text));
  request.image = parseImageOptions(image_);
  request.labels = fileIfAny(labels_);
  request.classes = fileIfAny(classes_);
  GenerationRequest generation = generation_;
  for (const std::string& text : wires_) generation.wires.push_back(parseWire(text));
  if (tokens_.empty() && generation.prompt.empty()) {
    if (steps_ >= 0 || generation != GenerationRequest())
      throw WrongUsage("the options for language models need --tokens or --prompt");
    return request;
  }
  if (!tokens_.empty() && !generation.prompt.empty())
    throw WrongUsage("give --tokens or --prompt, not both");
  if (request != InputRequest{.splitsBatch = request.splitsBatch} || record())
    throw WrongUsage("a prompt stands in for --input and its options");
  generation.tokens = parseTokens(tokens_);
  if (steps_ >= 0) generation.steps = steps_;
  request.generation = std::move(generation);
  return request;
}

std::optional<int64_t> InputArguments::record() const {
  return record_ < 0 ? std::nullopt : std::optional(record_);
}

void RunArguments::declare(Arguments& arguments) {
  inputs_.declare(arguments);
  declareRunning(arguments);
}

void RunArguments::declareRunning(Arguments& arguments) {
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
  uses.inputs = inputs_.request().files();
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
  const InputRequest request = inputs_.request();
  if (request.generation) signature_ = decodeSignatureOf(*model, signature_);
  const EntryPoint entry = entryOf(*model, path);
  const auto open = [&] { return openRecords(model, entry, request); };
  // Of other inputs, errors name their own files.
  RecordsPtr records = request.generation ? withContext(path, open) : open();
  if (!script_.empty()) hooks_ = loadHooks(script_, {}, printsJson ? printToStderr : OutputSink());
  return {.records = std::move(records),
          .record = inputs_.record(),
          .signature = signature_,
          .options = options(),
          .hooks = hooks_.get(),
          .lanes = static_cast<int>(threads_),
          .progress = progress.reporter(),
          .skipped = [this](const std::string& reason) { skipped_.insert("skipped " + reason); }};
}

void RunArguments::endHooks() {
  if (hooks_) hooks_->endAnalysis();
}

int RunArguments::statusAfter(int status) const {
  require(status != 0 || skipped_.empty(),
          "{} could not be read, and the results are those of the rest",
          plural(std::ssize(skipped_), "record"));
  return status;
}

}  // namespace cs

#pragma once

#include <set>

#include "app/commands/command.h"
#include "app/commands/progress.h"
#include "core/inputs/input_words.h"
#include "core/run/observer.h"
#include "core/run/trial_setup.h"

// The options that say what a model runs on, and how. Their words end here.

namespace cs {

/// Those of the window and of every subcommand that runs a model.
class InputArguments {
 public:
  void declare(Arguments& arguments);
  /// For those that can take a language model's tokens.
  void declarePrompt(Arguments& arguments);

  InputRequest request() const;
  void splitBatches() { request_.splitsBatch = true; }
  std::optional<int64_t> record() const;

 private:
  std::vector<std::string> sources_;
  ImageWords image_;
  std::string labels_;
  std::string classes_;
  std::string tokens_;
  std::vector<std::string> wires_;
  int64_t steps_ = -1;
  /// The parts that need no parsing.
  GenerationRequest generation_;
  InputRequest request_;
  int64_t record_ = -1;
};

/// Those of every subcommand that runs a model. It owns the hooks.
class RunArguments {
 public:
  /// Without `--order`, operators run in the usual order.
  explicit RunArguments(Order usual = Order::Stored) : usualOrder_(usual) {}
  void declare(Arguments& arguments);
  /// All but the inputs.
  void declareRunning(Arguments& arguments);
  void declarePrompt(Arguments& arguments) { inputs_.declarePrompt(arguments); }
  /// For a subcommand whose `--target` only chooses the kernels.
  void declareTarget(Arguments& arguments);

  const InputArguments& inputs() const { return inputs_; }
  void splitBatches() { inputs_.splitBatches(); }
  const std::string& signature() const { return signature_; }
  /// The entry point that the signature picks. An error names the model's file, `path`.
  EntryPoint entryOf(const Model& model, const std::string& path) const;
  /// With the files that a run reads.
  FileUses addedTo(FileUses uses) const;
  Progress::Style progressStyle() const;

  /// Opens the inputs and loads the hooks, which print to stderr if JSON has stdout. `progress`
  /// must outlive the setup.
  TrialSetup setupFor(const ModelPtr& model, const std::string& path, Progress& progress,
                      bool printsJson = false);
  /// After the last run.
  void endHooks();
  /// Why each record was skipped, as notices.
  std::vector<std::string> skipped() const { return {skipped_.begin(), skipped_.end()}; }
  /// A status of 0 becomes 1, with a message, if a record was skipped.
  int statusAfter(int status) const;

 private:
  RunOptions options() const;

  InputArguments inputs_;
  std::string signature_;
  std::string script_;
  std::string target_;
  std::string conventions_;
  std::string rounding_;
  std::string order_;
  Order usualOrder_;
  int64_t threads_ = 0;
  int64_t stepLimit_ = limits::kDefaultSteps;
  std::unique_ptr<Hooks> hooks_;
  std::set<std::string> skipped_;
};

/// For a script, when JSON has stdout.
void printToStderr(const std::string& text);

}  // namespace cs

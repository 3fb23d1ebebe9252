#include "app/commands/commands.h"
#include "app/commands/json.h"
#include "app/commands/run_arguments.h"
#include "core/base/text.h"
#include "core/diagnose/report/token_report.h"
#include "core/format/model_file.h"
#include "core/run/generation/generating.h"

namespace cs {
namespace {

void printCandidates(const Generation& generation, int64_t count) {
  for (const auto& turn : generation.done()) {
    std::vector<std::string> parts;
    for (const auto [token, probability] : turn->candidates) {
      if (std::ssize(parts) < count)
        parts.push_back(
            fmt::format("{} {:.1f}%", generation.model().describe(token), 100 * probability));
    }
    if (!parts.empty()) fmt::print("after token {}: {}\n", turn->end - 1, join(parts));
  }
}

void printText(const Generation& generation) {
  const LanguageModel& model = generation.model();
  if (model.hasTokenizer()) {
    const std::string text = model.textOf(generation.tokens());
    for (size_t at = 0, end = 0; end != std::string::npos; at = end + 1) {
      end = text.find('\n', at);
      fmt::print("{}\n", printable(text.substr(at, end - at)));
    }
    return;
  }
  std::vector<std::string> numbers;
  for (const int64_t token : generation.added()) numbers.push_back(std::to_string(token));
  fmt::print("{}\n", join(numbers, ","));
}

class Generate : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("generate stories.litertlm --prompt The --steps 20");
    arguments.required("MODEL", path_, "A language model, or its bundle");
    arguments.positive("--top", top_, 8, "List so many candidates for each token");
    arguments.flag("--json", isJson_, "Print JSON");
    run_.declarePrompt(arguments);
    run_.declareRunning(arguments);
  }

  int run() override {
    if (!run_.inputs().request().generation) throw WrongUsage("give --tokens or --prompt");
    Progress progress("Generating", run_.progressStyle());
    const TrialSetup setup =
        run_.setupFor(std::make_shared<Model>(loadModel(path_)), path_, progress, isJson_);
    const GenerationPtr generation =
        withContext(path_, [&] { return generate(setup.records->prompt()->start(), setup); });
    run_.endHooks();
    progress.finish();
    if (isJson_) {
      printJson(generationAsJson(*generation));
    } else {
      printCandidates(*generation, top_);
      printText(*generation);
    }
    require(generation->ending() != Generation::Ending::Nan, "{}: {}", path_, generation->remark());
    if (!generation->remark().empty()) printNotices({generation->remark()});
    return 0;
  }

 private:
  std::string path_;
  int64_t top_ = 0;
  bool isJson_ = false;
  RunArguments run_;
};

}  // namespace

Subcommand generateCommand() {
  return {"generate", "Continue a prompt with a language model", std::make_unique<Generate>()};
}

}  // namespace cs

#include "core/run/generation/generating.h"

#include "core/base/cancel.h"

namespace cs {
namespace {

class PromptRecords final : public Records {
 public:
  explicit PromptRecords(Prompt prompt) : prompt_(std::move(prompt)) {}

  int64_t size() const override { return 1; }
  bool isCollection() const override { return false; }
  bool isSequence() const override { return false; }
  Provenance provenance() const override { return Provenance::Data; }
  const Prompt* prompt() const override { return &prompt_; }

 private:
  InputRecord load(int64_t) const override {
    return {.name = "token 0",
            .values = Generation(prompt_.model, {{prompt_.course.prompt[0]}}).inputs()};
  }

  Prompt prompt_;
};

}  // namespace

RecordsPtr openPrompt(const ModelPtr& model, const std::string& signature,
                      const GenerationRequest& request) {
  const auto language = std::make_shared<LanguageModel>(model, signature, request);
  return std::make_shared<PromptRecords>(
      Prompt{language, request, Generation::courseOf(*language, request)});
}

GenerationPtr generate(const GenerationPtr& start, const TrialSetup& setup) {
  Program program(start->model().model(), setup.options);
  Interpreter interpreter(program);
  if (setup.hooks) interpreter.setObservers({setup.hooks});
  interpreter.start(start);
  const int64_t total = std::ssize(start->course().prompt) + start->course().steps;
  while (!interpreter.isFinished()) {
    const GenerationPtr before = interpreter.generation();
    withContext(before->turn().describe(), [&] {
      for (; interpreter.generation() == before; interpreter.step()) throwIfCancelled(setup.stop);
    });
    if (setup.progress) setup.progress(before->turn().end, total);
  }
  return interpreter.generation();
}

std::vector<Value> runTurn(Interpreter& interpreter, const Generation& generation,
                           const std::stop_token& stop) {
  return withContext(generation.turn().describe(), [&] {
    interpreter.start(generation.turn().stage->entry.graph, generation.inputs());
    for (; !interpreter.isFinished(); interpreter.step()) throwIfCancelled(stop);
    return interpreter.outputs();
  });
}

}  // namespace cs

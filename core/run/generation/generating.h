#pragma once

#include "core/run/generation/generation.h"
#include "core/run/interpreter.h"
#include "core/run/trial_setup.h"

// Generations with nobody stepping.

namespace cs {

/// One record, which stands for the generation: what the decode signature gets for the first token.
/// A prompt that is too long shows only when the generation starts.
RecordsPtr openPrompt(const ModelPtr& model, const std::string& signature,
                      const GenerationRequest& request);

/// What `Records::prompt` gives.
struct Prompt {
  LanguageModelPtr model;
  GenerationRequest request;
  Generation::Course course;

  GenerationPtr start() const { return std::make_shared<Generation>(model, course); }
};

/// To its end, with the setup's options, hooks, progress and stop token.
GenerationPtr generate(const GenerationPtr& start, const TrialSetup& setup);

/// The outputs of the generation's next turn.
std::vector<Value> runTurn(Interpreter& interpreter, const Generation& generation,
                           const std::stop_token& stop);

}  // namespace cs

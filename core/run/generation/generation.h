#pragma once

#include "core/run/generation/language_model.h"

namespace cs {

class Generation;
using GenerationPtr = std::shared_ptr<const Generation>;

/// One run of a signature, on the tokens from position `first` up to `end`.
struct Turn {
  struct Candidate {
    int64_t token;
    float probability;
  };

  const TokenStage* stage;
  int64_t first;
  int64_t end;
  /// For the token at `end`, the likeliest first. None before the turn has run, from a prefill, or
  /// from logits with NaN.
  std::vector<Candidate> candidates{};

  bool takes(int64_t position) const { return position >= first && position < end; }
  /// "token 7", or "tokens 0 to 6".
  std::string describe() const;
};

/// A greedy generation as it stands before a turn. It is immutable, so each is a snapshot.
class Generation {
 public:
  struct Course {
    Ints prompt;
    /// How many tokens to add.
    int64_t steps = 0;
    /// So many of the prompt go through a prefill, if one of these widths fits.
    int64_t prefilled = 0;
    Ints prefillWidths{};
  };
  enum class Ending : uint8_t { None, Steps, StopToken, FullCache, Nan };
  using Caches = std::map<std::string, Value>;

  /// Throws if the prompt is too long.
  Generation(LanguageModelPtr model, Course course);
  /// With all but the last token of the prompt prefilled.
  static Course courseOf(const LanguageModel& model, const GenerationRequest& request);

  const LanguageModel& model() const { return *model_; }
  const LanguageModelPtr& sharedModel() const { return model_; }
  const Course& course() const { return *course_; }
  /// The prompt, and what has been added.
  const Ints& tokens() const { return tokens_; }
  std::span<const int64_t> added() const {
    return std::span(tokens_).subspan(course_->prompt.size());
  }
  const std::vector<std::shared_ptr<const Turn>>& done() const { return done_; }
  /// By input.
  const Caches& caches() const { return caches_; }

  Ending ending() const { return ending_; }
  bool isOver() const { return ending_ != Ending::None; }
  /// A sentence if it has ended before its steps; else empty.
  std::string remark() const;

  /// The next turn, or once it is over the last.
  const Turn& turn() const { return turn_; }
  const std::vector<Value>& inputs() const { return inputs_; }
  /// The turn's row for its last token, as float32. Empty for a prefill.
  Value logitsIn(std::span<const Value> outputs) const;
  GenerationPtr after(std::span<const Value> outputs) const;
  /// With those that have the names and shapes of its own in their place.
  Generation withCaches(const Caches& others) const;

 private:
  void planTurn(int64_t first);
  void makeInputs();

  LanguageModelPtr model_;
  std::shared_ptr<const Course> course_;
  Ints tokens_;
  std::vector<std::shared_ptr<const Turn>> done_;
  Caches caches_;
  Ending ending_ = Ending::None;
  Turn turn_{};
  std::vector<Value> inputs_;
};

}  // namespace cs

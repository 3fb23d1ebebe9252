#pragma once

#include "core/compute/error_sums.h"
#include "core/diagnose/match/reference.h"
#include "core/run/generation/generating.h"

// How a language model does at each position of a text, alone or beside a reference.

namespace cs {

/// What follows the token at one position.
struct PositionScore {
  /// What one model makes of it.
  struct Guess {
    /// -1 if its logits hold NaN.
    int64_t token = -1;
    /// Of the token that does follow, if one does: minus its log-probability, and how many are
    /// likelier.
    std::optional<double> surprise{};
    int64_t rank = 0;
  };

  int64_t position;
  Guess own;
  std::optional<Guess> reference{};
  /// From the reference's probabilities to the model's, in nats.
  double divergence = 0;
  /// Of the logits, less their means.
  double db = 0;

  bool diverges() const { return reference && reference->token != own.token; }
};

/// How far one turn is off by itself, given the reference's caches.
struct TurnGap {
  Turn turn;
  /// The logits, or the cache whose new entries are furthest off.
  std::string port;
  double db;
};

struct TokenScores {
  LanguageModelPtr model;
  /// The prompt, and what the reference has added.
  Ints tokens;
  int64_t promptSize;
  std::vector<PositionScore> positions{};
  /// Only if they were asked for.
  std::vector<TurnGap> gaps{};

  bool hasReference() const { return !positions.empty() && positions[0].reference; }
  /// Null if there is none.
  const PositionScore* firstDivergence() const;
  double agreement() const;
  double meanDivergence() const;
  /// Nothing unless a token follows some position.
  std::optional<double> perplexity() const;
  std::optional<double> referencePerplexity() const;
};

/// Two generations that take the same tokens in the same turns.
struct TwinGenerations {
  GenerationPtr own;
  /// May be null.
  GenerationPtr reference;
  Ints tokens;
  int64_t promptSize;
};

/// The reference, which may be null, continues the prompt. Without `prefills`, each token has a
/// turn of its own, and so logits, unless the request names a prefill.
TwinGenerations twinGenerations(const Reference* reference, const TrialSetup& setup, bool prefills);

TokenScores scoreTokens(const TwinGenerations& twins, const TrialSetup& setup, bool findsGaps);

/// Of two rows of logits. Adding the same to a whole row changes neither.
ErrorSums centredErrors(std::span<const float> own, std::span<const float> reference);
double divergenceOf(std::span<const float> own, std::span<const float> reference);

}  // namespace cs

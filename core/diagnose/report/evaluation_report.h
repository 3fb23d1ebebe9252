#pragma once

#include "core/diagnose/evaluate/evaluation.h"
#include "core/diagnose/report/json_text.h"

// An evaluation in words and as JSON, and the gates of a CI job. docs/evaluating.md lists the keys.

namespace cs {

/// "95.8%".
std::string formatShare(double share);

/// A sentence on the model's score, and one on the reference's and their agreement.
std::vector<std::string> summaryOf(const Evaluation& evaluation);
/// A sentence; empty unless other preprocessing would do better.
std::string adviceOn(const Evaluation& evaluation);
/// "--mean=127.5 --std=127.5".
std::string flagsFor(const ImageOptions& options);

/// The classes that the confusion holds, ascending.
Ints classesIn(const Score& score);

Json evaluationAsJson(const Evaluation& evaluation);
/// Its classes, boxes or keypoints.
Json predictionAsJson(const OutputMeaning& meaning, const Prediction& prediction);

/// Both are shares. They hold for the user's metric if there is one, and else for the accuracy.
struct Gates {
  std::optional<double> leastAccuracy{};
  /// Below the reference's; without labels, the share of answers that may change.
  std::optional<double> mostDrop{};
};
struct GateResult {
  bool passes;
  std::string sentence;
};
/// Throws if the evaluation lacks what a gate needs.
std::vector<GateResult> applyGates(const Evaluation& evaluation, const Gates& gates);

/// From "0.95" or "95%". A bare number above 1 is a percentage, and so is a `drop` of 1.
double parseShare(std::string_view text, bool isDrop);

}  // namespace cs

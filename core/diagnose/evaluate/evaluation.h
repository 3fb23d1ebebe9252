#pragma once

#include "core/diagnose/evaluate/output_distance.h"
#include "core/diagnose/evaluate/score.h"
#include "core/diagnose/match/reference.h"
#include "core/run/trial_setup.h"

// Judges a model by its answers. docs/evaluating.md gives the rules.

namespace cs {

struct TokenScores;

/// The user's own score of one record, from its outputs and its label, which may be empty. More is
/// better.
using CustomMetric = std::function<double(const std::vector<Value>& outputs, const Value& label)>;

struct EvaluationRequest {
  /// The model's path, for messages.
  std::string label = "the model";
  std::optional<ResultForm> form{};
  int64_t top = kUsualTopClasses;
  /// It is called on the caller's thread.
  CustomMetric metric{};
  /// Whether a poor score has other preprocessing tried.
  bool triesPreprocessing = true;
};

/// A record that is worth a look.
struct NotedRecord {
  int64_t index = 0;
  std::string name{};
  bool isWrong = false;
  bool isChanged = false;
  /// Where answers are numbers: their squared error.
  double error = 0;
  /// In a few words; empty where there are none.
  std::string truth{};
  std::string answer{};
  std::string referenceAnswer{};
};

/// What the model scores on a sample of the records if they are prepared otherwise.
struct PreprocessingTry {
  /// "-1..1 in BGR".
  std::string name;
  ImageOptions options;
  double accuracy;
};

struct Evaluation {
  /// So many records are noted at most.
  static constexpr size_t kMostNoted = 1000;

  /// What one model scores.
  struct Side {
    /// Against the labels; it has no records if there are none.
    Score score{};
    /// The mean of the user's metric.
    std::optional<double> metric{};

    /// Nothing without labels, or for a form without classes.
    std::optional<double> accuracy() const {
      return score.records > 0 && score.hasClasses() ? std::optional(score.accuracy())
                                                     : std::nullopt;
    }
  };

  OutputMeaning meaning{};
  int64_t top = kUsualTopClasses;
  int64_t records = 0;
  int64_t skipped = 0;
  bool isSequence = false;
  Side own{};

  /// Its path; empty if there is no reference.
  std::string referenceLabel{};
  std::optional<Side> reference{};
  /// With the reference's answers for labels.
  Score agreement{};
  /// The records whose answer is not the reference's.
  Ints changed{};
  std::vector<OutputDistance> distances{};

  /// The changed ones first, then the wrong ones, or else those with the largest error.
  std::vector<NotedRecord> noted{};
  int64_t wrong = 0;

  /// The best first. Empty if none was tried.
  std::vector<PreprocessingTry> tries{};
  /// How many records they ran on, and what those score as they are.
  int64_t triedRecords = 0;
  double triedAccuracy = 0;
  std::vector<std::string> notices{};
  /// Null unless the inputs were a prompt.
  std::shared_ptr<const TokenScores> tokens{};

  /// The score by the labels, or else by the reference's answers.
  const Score& scoreByClass() const { return own.score.records > 0 ? own.score : agreement; }
  /// The best try, if it gains more than luck would.
  const PreprocessingTry* betterPreprocessing() const;
};

/// The reference is a model, or null. It gets the values as they were given. Throws unless there
/// are labels, a reference or a metric to judge by.
Evaluation evaluate(const ModelPtr& model, const Reference* reference, const TrialSetup& setup,
                    const EvaluationRequest& request = {});

}  // namespace cs

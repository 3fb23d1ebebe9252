#pragma once

#include "core/diagnose/evaluate/prediction.h"
#include "core/diagnose/match/reference.h"
#include "core/run/trial_setup.h"

// What the Results view shows.

namespace cs {

/// The answers to one record.
struct RecordResults {
  OutputMeaning meaning;
  InputRecord record;
  Prediction own{};
  std::optional<Prediction> reference{};
  std::optional<Prediction> truth{};
};

/// Of the setup's record. `outputs` are the model's if they are known, and else empty. The
/// reference is a model, or null. A label that does not fit is left out.
RecordResults resultsOf(const ModelPtr& model, const Reference* reference, const TrialSetup& setup,
                        std::optional<ResultForm> form, std::vector<Value> outputs = {});

/// The scores of a few classes, or the first few numbers, for each record of a sequence.
struct ScoresOverTime {
  struct Series {
    std::string name;
    std::vector<float> own;
    /// Empty without a reference.
    std::vector<float> reference;
  };

  /// The one with the highest peak first.
  std::vector<Series> series;
  bool isProbability = false;
};

ScoresOverTime scoresOverTime(const ModelPtr& model, const Reference* reference, TrialSetup setup,
                              std::optional<ResultForm> form);

}  // namespace cs

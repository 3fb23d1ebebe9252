#pragma once

#include "core/quantize/judge.h"
#include "core/quantize/raising.h"

// Quantizes a float model, and repairs what that breaks. docs/quantizing.md gives the rules.

namespace cs {

struct QuantizeRequest {
  /// The repairs are added to it, and its holds stay.
  Recipe recipe{};
  /// Otherwise the recipe is followed as it is.
  bool repairs = true;
  /// The share of accuracy, or without labels of answers, that may be lost.
  std::optional<double> mostDrop{};
  /// Whether each step that is kept keeps its model too.
  bool keepsStepModels = false;
  /// Even if no operator needs raising.
  bool measuresSensitivity = false;
  /// Told what is being tried, on the caller's thread.
  std::function<void(const std::string&)> announce{};
};

struct QuantizeStep {
  /// "Equalize channels".
  std::string title;
  Standing standing;
  /// Over the last step that was kept.
  double gainDb = 0;
  bool isKept = true;
  /// From the source, fitted without the records that are held out. Null unless it was asked for.
  std::shared_ptr<const PassResult> result{};
};

struct Quantized {
  /// From the source, fitted on all records.
  PassResult result;
  Recipe recipe;
  /// From plain quantization on. Empty if no record could be held out.
  std::vector<QuantizeStep> steps{};
  int64_t records = 0;
  int64_t heldOut = 0;
  std::optional<double> floatAccuracy{};
  /// On the records that were held out; only if a largest drop was asked for.
  std::optional<double> drop{};
  /// The shares of the work that are done in the recipe's own precision.
  Work share{};
  /// By operator of the result: the share of the noise that rounding its result would make.
  std::map<NodeRef, double> sensitivity{};
};

/// `samples` are fitted to the model, and may be empty if only weights are quantized. Throws if the
/// model is invalid or quantized already, or if the data are missing or hold NaN.
Quantized quantizeModel(const ModelPtr& model, const Samples& samples,
                        const QuantizeRequest& request);

/// The setup, and one for each other signature that the same data fit. None for random values that
/// nobody has asked for.
Samples samplesFor(const ModelPtr& model, const TrialSetup& setup, const InputRequest& inputs);

}  // namespace cs

#pragma once

#include "core/passes/optimize.h"
#include "core/run/trial_setup.h"

// Whether an edit kept the values: both versions run, and their outputs are compared.

namespace cs {

/// The version whose layout a setup's records have.
enum class FittedTo : uint8_t { Before, After };

struct Verdict {
  enum class Kind : uint8_t {
    /// Floats within 1e-5 + 1e-4 of the output's largest magnitude, quantized values within one
    /// step, and all else equal; and no output below what a comparison ever passes.
    Kept,
    Differs,
    /// The version after the edit fails, gives another shape, or has emptied an output.
    Broken,
    /// The version before it cannot run, or an output has no finite number in any record.
    Unknown,
  };

  Kind kind = Kind::Kept;
  /// In real numbers, at the output that comes closest to its tolerance, or furthest past it.
  double largestDifference = 0;
  double tolerance = 0;
  std::string output{};
  /// Why it is Broken or Unknown.
  std::string reason{};
  bool isRandom = false;
  /// How many records were run, and the name of the one that the verdict is about.
  int64_t records = 1;
  std::string record{};
  /// As a comparison words them: how far the worst output is off, and who is to blame if it
  /// Differs.
  std::string distance{};
  std::string blame{};

  bool isFault() const { return kind == Kind::Differs || kind == Kind::Broken; }
  /// "random inputs", "the given inputs (8 records)".
  std::string inputs() const;
  /// "the largest difference on random inputs is 2.4e-07, in 'logits' (tolerance 0.00081)", the
  /// distance and the blame.
  std::string text() const;
};

/// Gives the verdict of the first record that shows a fault, or else of the worst. Random inputs
/// stand in for missing records and for those that fit neither version. Hooks act on both versions.
/// A model with state runs each record twice, so that what it carries over counts too, unless there
/// is a sequence to do that. Throws if a record cannot be read.
Verdict verify(const ModelPtr& before, const ModelPtr& after, const std::vector<EditLog>& logs,
               TrialSetup setup, FittedTo fittedTo = FittedTo::Before);

/// Verifies `result`, which `request` made of `model`: as the setup says, and at the other entry
/// points on random inputs. On a fault it throws, naming the first rewrite after which the values
/// are wrong.
std::vector<Verdict> requireValuesKept(const ModelPtr& model, const OptimizeRequest& request,
                                       const PassResult& result, const TrialSetup& setup);

}  // namespace cs

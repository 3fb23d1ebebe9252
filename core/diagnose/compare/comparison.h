#pragma once

#include "core/analysis/finding.h"
#include "core/diagnose/compare/encoding_loss.h"
#include "core/diagnose/compare/output_gap.h"
#include "core/diagnose/compare/record_values.h"
#include "core/diagnose/match/corrections.h"
#include "core/diagnose/match/tensor_error.h"
#include "core/diagnose/match/tensor_pair.h"
#include "core/run/trial_setup.h"

// Holds a model against a reference. docs/comparing.md gives the rules.

namespace cs {

struct TokenScores;

enum class Diagnosis : uint8_t {
  /// The outputs differ by no more than rounding explains.
  Rounding,
  /// The culprit computes something other than its reference.
  Fault,
  /// The operators are right, but the culprit's range or scale loses the output.
  Encoding,
  /// The two sides had different inputs, or the model's input type cannot hold the data.
  Input,
  /// The outputs are too far apart, and no one operator explains it.
  Differs,
  /// Too little matched or ran to tell.
  Unknown,
};
std::string_view nameOf(Diagnosis outcome);

struct ComparedTensor {
  TensorPair match;
  /// The operator that computes it.
  NodeId node = kNoNode;
  std::string referenceName{};
  /// In a plain run.
  TensorError accumulated{};
  /// With every matched tensor before it replaced by its reference.
  TensorError local{};
  /// The local error beside what rounding explains.
  NoiseAccount account{};
  /// The first record in which it departs, counted from 0.
  std::optional<int64_t> firstFaultyRecord{};
  /// Why it is to blame, if it is.
  std::optional<Finding> fault{};

  /// False where the sizes differ.
  bool isMeasured() const { return !local.whole().isEmpty(); }
  /// The local SQNR to show: the whole's, or that of the channel that is at fault.
  double localDb() const;
  double predictedDb() const { return account.inDb(account.predicted); }
  /// The local SQNR that rounding leaves at least.
  double limitDb() const { return account.inDb(account.allowed); }
  /// Null without a fault.
  const std::string* faultReason() const { return fault ? &fault->reason : nullptr; }
};

/// An option, a constant or a type in which an operator is unlike the reference's.
struct OperatorDifference {
  NodeId node;
  /// "its padding is VALID, and the reference's SAME".
  std::string text;
  /// Whether the result would be closer to the reference's without it, on these inputs.
  bool matters = false;
};

/// An output of the model that the reference has too.
struct ComparedOutput {
  /// Indices into Comparison::tensors: the output, or else what it is a mere function of; and the
  /// logits, if it is a softmax or the like. Those show an error without the luck of a few scores.
  size_t row;
  size_t logitsRow;
};

/// What becomes of the outputs when one operator's results are the reference's.
struct WhatIf {
  struct End {
    /// An index into Comparison::tensors.
    size_t row;
    TensorError error{};
    /// As `errorsByPart` gives them.
    std::vector<ErrorSums> partsBefore{};
    std::vector<ErrorSums> partsAfter{};
  };

  NodeId node;
  /// The matched outputs after the operator, or else the last matched tensor after it.
  std::vector<End> ends{};
  /// Whether they have become better, pass, and have no other fault before them.
  bool recovers = false;
  /// One sentence.
  std::string verdict{};
};

struct Comparison {
  ModelPtr model;
  /// The subgraph that was compared, and a reference model's.
  int32_t graph = 0;
  int32_t referenceGraph = 0;
  /// Both sides' paths.
  std::string label{};
  std::string referenceLabel{};
  Rounding rounding = Rounding::Double;
  std::optional<double> toleranceDb{};

  /// In execution order.
  std::vector<ComparedTensor> tensors{};
  /// The model's computed tensors, and the reference's, that have no counterpart.
  std::vector<TensorId> unmatched{};
  std::vector<std::string> unmatchedReference{};
  std::vector<ComparedOutput> outputs{};
  /// For each of those.
  std::vector<OutputGap> gaps{};
  /// In execution order.
  std::vector<OperatorDifference> differences{};
  /// With the one that costs the outputs most first.
  std::vector<EncodingLoss> losses{};

  Diagnosis outcome = Diagnosis::Unknown;
  /// The first operator that is wrong given right inputs, or the one whose encoding is.
  std::optional<NodeId> culprit{};
  /// The index in `tensors` of the result that shows it.
  std::optional<size_t> culpritRow{};
  /// The other operators between that result and the matched ones before it.
  std::vector<NodeId> suspects{};
  /// If the culprit calls subgraphs: the comparison of the one that holds the fault.
  std::shared_ptr<const Comparison> inside{};
  /// Of the comparison of a loop's subgraph: the first iteration that shows the fault, from 0.
  std::optional<int64_t> iteration{};

  /// A sentence on how far apart the outputs are, and on which inputs.
  std::string distance{};
  /// The answer in a few words, and the rest of its sentence.
  std::string headline{};
  std::string explanation{};
  /// Further sentences: the remedy, and what was left unchecked.
  std::vector<std::string> caveats{};
  /// A sentence if the other rounding fits a dump better; else empty.
  std::string roundingHint{};
  std::optional<WhatIf> whatIf{};

  int64_t records = 0;
  bool hasRandomInputs = false;
  /// The record that shows the earliest fault best, or else has the most error in its outputs.
  RecordValues worstRecord{};
  /// What was done to the inputs, and what is amiss with the reference, each line once.
  std::vector<std::string> notices{};
  /// Null unless the inputs were a prompt. The rest is then of the turn that begins at
  /// `shownToken`.
  std::shared_ptr<const TokenScores> tokens{};
  int64_t shownToken = 0;

  const Graph& comparedGraph() const { return model->graphs[graph]; }
  /// The index in `tensors` of the operator's first faulty result, or else of its first.
  std::optional<size_t> rowOf(NodeId node) const;
  /// The comparison that names the innermost operator to blame; else this one.
  const Comparison& innermost() const { return inside ? inside->innermost() : *this; }
  /// The SQNR below which an output does not pass.
  double leastDb() const { return std::max(OutputGap::kLeastDb, toleranceDb.value_or(0)); }
  /// The distance, the answer and the caveats.
  std::string verdict() const;
  /// The sentences that follow the verdict.
  std::vector<std::string> remarks() const;
};

inline std::string_view nameOf(Rounding rounding) {
  return rounding == Rounding::Double ? "double" : "single";
}

struct CompareRequest {
  /// The model's path, for messages.
  std::string label = "the model";
  std::vector<Correction> corrections{};
  /// The operator to ask "what if" about, which costs one more run for each record.
  std::optional<NodeId> whatIf{};
  /// The SQNR that the outputs must reach.
  std::optional<double> toleranceDb{};
};

/// Throws unless it is a tolerance that a user may set.
void requireTolerance(double db);

/// The reference gets the values as they were given, and the same options, but of the hooks only
/// the kernels that it lacks. Tensors are matched on the first record. Throws if either side cannot
/// run, the inputs do not fit, or no tensor of the one fits the other.
Comparison compare(const ModelPtr& model, Reference reference, const TrialSetup& setup,
                   const CompareRequest& request = {});

}  // namespace cs

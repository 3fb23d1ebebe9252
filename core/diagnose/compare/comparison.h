#pragma once

#include "core/analysis/finding.h"
#include "core/diagnose/match/corrections.h"
#include "core/diagnose/match/tensor_error.h"
#include "core/diagnose/match/tensor_pair.h"
#include "core/run/trial_setup.h"

// Holds a model against a reference. docs/comparing.md gives the rules.

namespace cs {

struct ComparedTensor {
  TensorPair match;
  /// The operator that computes it.
  NodeId node = kNoNode;
  std::string referenceName{};
  Precision precision = Precision::Float32;
  /// Whether both sides compute it from, and store it in, the same quantized types.
  bool isSameArithmetic = false;
  /// The quantization step of the reference's tensor, or 0.
  double referenceStep = 0;
  /// In a plain run.
  TensorError accumulated{};
  /// With every matched tensor before it replaced by its reference.
  TensorError local{};
  /// For a CONCATENATION, the local error of each operand's part of the result.
  std::vector<ErrorSums> parts{};
  /// Both shapes, where the sizes differ. Then nothing is measured.
  std::string misfit{};
  /// The local SQNR to show: the whole's, or that of the part or channel that is at fault.
  double localDb = 0;
  /// The local SQNR that rounding leaves at least.
  double limitDb = 0;
  /// Why its local error is more than rounding noise, if it is.
  std::optional<Finding> fault{};

  /// Null without a fault.
  const std::string* faultReason() const { return fault ? &fault->reason : nullptr; }
};

/// The values of one record.
struct RecordValues {
  /// All three have the model's shape and axis order. They are empty where the sizes differ.
  struct Triple {
    Value plain;
    Value local;
    Value reference;
  };

  /// As InputRecord has it.
  std::string name{};
  /// By matched tensor.
  std::vector<Triple> tensors{};
  /// By tensor: what operators read of it when their local error was measured.
  std::vector<Value> operands{};
};

/// What becomes of the outputs when one operator's results are the reference's.
struct WhatIf {
  struct End {
    /// An index into Comparison::tensors.
    size_t row;
    TensorError error{};
  };

  NodeId node;
  /// The matched outputs after the operator, or else the last matched tensor after it.
  std::vector<End> ends{};
  /// Whether they have become better, and none is left with more than rounding noise.
  bool recovers = false;
  /// One sentence.
  std::string verdict{};
};

struct Comparison {
  ModelPtr model;
  /// The subgraph that was compared.
  int32_t graph = 0;
  /// Both sides' paths.
  std::string label{};
  std::string referenceLabel{};
  Rounding rounding = Rounding::Double;

  /// In execution order.
  std::vector<ComparedTensor> tensors{};
  /// The model's computed tensors, and the reference's, that have no counterpart.
  std::vector<TensorId> unmatched{};
  std::vector<std::string> unmatchedReference{};
  /// The first operator that is wrong given right inputs.
  std::optional<NodeId> culprit{};
  /// The unmatched operators just before it, which may be the cause instead.
  std::vector<NodeId> suspects{};
  /// One sentence.
  std::string verdict{};
  /// A sentence if the other rounding fits a dump better; else empty.
  std::string roundingHint{};
  std::optional<WhatIf> whatIf{};

  int64_t records = 0;
  /// The record that shows the earliest fault best, or else has the lowest local SQNR.
  RecordValues worstRecord{};
  /// What was done to the inputs, and what is amiss with the reference, each line once.
  std::vector<std::string> notices{};

  const Graph& comparedGraph() const { return model->graphs[graph]; }
  /// The index in `tensors` of the operator's first faulty result, or else of its first.
  std::optional<size_t> rowOf(NodeId node) const;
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
};

/// The reference gets the same real numbers as the model, and the same options, but of the hooks
/// only the kernels that it lacks. Tensors are matched on the first record. Throws if either side
/// cannot run, the inputs do not fit, or the two share nothing.
Comparison compare(const ModelPtr& model, Reference reference, const TrialSetup& setup,
                   const CompareRequest& request = {});

}  // namespace cs

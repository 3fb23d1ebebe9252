#pragma once

#include <functional>

#include "core/analysis/compare/matching.h"
#include "core/analysis/compare/tensor_error.h"
#include "core/run/input_request.h"

// Holds subgraph 0 of a model against a reference. docs/comparing.md gives the rules.

namespace cs {

struct ComparedTensor {
  TensorMatch match;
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
  /// Why its local error is more than rounding noise; empty if it is not.
  std::string fault{};
};

struct Comparison {
  /// In execution order.
  std::vector<ComparedTensor> tensors;
  /// The model's computed tensors, and the reference's, that have no counterpart.
  std::vector<TensorId> unmatched;
  std::vector<std::string> unmatchedReference;
  /// The first operator that is wrong given right inputs.
  std::optional<NodeId> culprit;
  /// One sentence.
  std::string verdict;
  int64_t records = 0;
  /// What was done to the inputs, each line once.
  std::vector<std::string> notices;
};

struct CompareRequest {
  /// The model's path, for messages.
  std::string label = "the model";
  /// They are fitted to the model. The reference gets the same real numbers.
  InputRequest inputs{};
  /// Without one, every record is compared. Tensors are matched on the first.
  std::optional<int64_t> record{};
  std::stop_token stop{};
  /// Called after each record, with how many are done and how many there are.
  std::function<void(int64_t, int64_t)> progress{};
};

/// Throws if either side cannot run, the inputs do not fit, or the two share nothing.
Comparison compare(const ModelPtr& model, Reference reference, const CompareRequest& request);

}  // namespace cs

#pragma once

#include "core/analysis/compare/data_flow.h"
#include "core/analysis/compare/reference.h"
#include "core/analysis/compare/trace.h"

// Which reference tensor belongs to which of the model's. docs/comparing.md gives the rules.

namespace cs {

enum class MatchedBy : uint8_t { Origin, Name, Structure, Values, Shape };
std::string_view nameOf(MatchedBy how);

struct TensorMatch {
  TensorId tensor;
  /// An index into Reference::tensors.
  int32_t reference;
  MatchedBy how;
  /// As Alignment has them.
  Ints axes{};
  /// The SQNR when the pair was made, if the values were alike; else 0.
  double agreement = 0;
};

/// One record, run by both sides.
struct MatchRequest {
  const DataFlow& flow;
  Program& program;
  const std::vector<Value>& inputs;
  const Trace& plain;
  const Reference& reference;
  /// Null for a dump.
  const DataFlow* referenceFlow;
  /// The model's inputs that the reference has too.
  std::vector<TensorMatch> inputMatches;
  std::stop_token stop;

  /// The coarser of the two sides'.
  Precision precisionOf(TensorId tensor, int32_t index) const;
};

struct Matching {
  /// The computed tensors that have a counterpart, in execution order. One that equals several
  /// tensors of a dump is listed with each.
  std::vector<TensorMatch> matches;
  /// What each operator computed when those before it were replaced by their counterparts.
  Trace guided;
};

Matching matchTensors(const MatchRequest& request);

}  // namespace cs

#pragma once

#include "core/diagnose/match/corrections.h"
#include "core/diagnose/match/tensor_pair.h"
#include "core/diagnose/match/trace.h"

// Which reference tensor belongs to which of the model's. docs/comparing.md gives the rules.

namespace cs {

/// One record, run by both sides.
struct PairingRequest {
  const DataFlow& flow;
  const Runner& runner;
  const std::vector<Value>& inputs;
  const Trace& plain;
  const Reference& reference;
  /// Null for a dump.
  const DataFlow* referenceFlow;
  /// The model's inputs that the reference has too.
  std::vector<TensorPair> inputMatches;
  const std::vector<Correction>& corrections;

  /// The coarser of the two sides'.
  Precision precisionOf(TensorId tensor, int32_t index) const;
};

struct Pairing {
  /// The computed tensors that have a counterpart, in execution order. One that equals several
  /// tensors of a dump is listed with each.
  std::vector<TensorPair> matches;
  /// What each operator computed when those before it were replaced by their counterparts.
  Trace guided;
  /// Why raw or printed tensors that bear a tensor's name cannot be read as that tensor.
  std::vector<std::string> misfits;
};

/// Throws if a correction pairs tensors that do not fit.
Pairing matchTensors(const PairingRequest& request);

}  // namespace cs

#pragma once

#include "core/diagnose/match/corrections.h"
#include "core/diagnose/match/name_hints.h"
#include "core/diagnose/match/trace.h"

// Which reference tensor belongs to which of the model's. docs/references.md gives the rules.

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
  const NameHints& names;
  /// The model's inputs that the reference has too.
  const std::vector<TensorPair>& inputMatches;
  const std::vector<Correction>& corrections;
};

struct Pairing {
  /// The computed tensors that have a counterpart, in execution order. One that equals several
  /// tensors of a dump is listed with each.
  std::vector<TensorPair> matches;
  /// Why raw or printed tensors that bear a tensor's name cannot be read as that tensor.
  std::vector<std::string> misfits;
};

/// After a gross fault nothing resembles its counterpart, so the model runs again with the
/// reference's value in the place of each tensor up to there: once for each fault, a few times at
/// most. Throws if a correction pairs tensors that do not fit.
Pairing matchTensors(const PairingRequest& request);

}  // namespace cs

#pragma once

#include "core/diagnose/match/reference.h"

namespace cs {

/// A match that the user has set or removed.
struct Correction {
  static constexpr int32_t kUnmatched = -1;

  TensorId tensor;
  /// An index into Reference::tensors.
  int32_t reference = kUnmatched;

  bool operator==(const Correction&) const = default;
};

/// The result of the operator with this index, or with this name. Throws if there is none.
TensorId findResult(const Graph& graph, const std::string& indexOrName);

/// From "OPERATOR=NAME". For a reference model, NAME may be an operator's index too.
Correction parseCorrection(const std::string& text, const Graph& graph, const Reference& reference);

/// The reference's tensors that can hold as many elements as `type` has.
std::vector<int32_t> candidatesFor(const TensorType& type, const Reference& reference);

}  // namespace cs

#pragma once

#include "core/diagnose/match/hint.h"
#include "core/diagnose/match/reference.h"

namespace cs {

/// What the reference's names and labels, and both sides' origins, say about the model's tensors.
class NameHints {
 public:
  /// `theirs` is null for a dump.
  NameHints(const DataFlow& ours, const Reference& reference, const DataFlow* theirs);

  /// For inputs too.
  const std::vector<Hint>& of(TensorId tensor) const { return hints_[tensor]; }
  /// Whether a tensor of the model has this reference tensor's name.
  bool isNamed(int32_t reference) const { return isNamed_[reference]; }

 private:
  void add(TensorId tensor, int32_t reference, PairedBy how, Hint::Trust trust);
  void matchWholeNames();
  void matchLabel(int32_t reference);
  void matchNamesInsideNames();
  void matchOrigins();

  const DataFlow& ours_;
  const Reference& reference_;
  const DataFlow* theirs_;
  /// The inputs, and what is computed from them.
  std::vector<TensorId> varying_;
  std::vector<std::vector<Hint>> hints_;
  std::vector<bool> isNamed_;
};

}  // namespace cs

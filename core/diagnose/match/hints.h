#pragma once

#include <map>

#include "core/diagnose/match/matching.h"

namespace cs {

/// The reference tensors that origins, names and structure suggest, before any value is looked at.
class Hints {
 public:
  struct Hint {
    int32_t reference;
    PairedBy how;
    /// How far it is believed when the values differ. At 0, it is not.
    int trust;
  };
  /// Its name, or its place among the outputs, vouches for a hint of this much trust.
  static constexpr int kVouched = 4;

  explicit Hints(const PairingRequest& request);

  /// `counterparts` gives, by tensor, the reference tensor matched so far, or -1.
  std::vector<Hint> of(TensorId tensor, const std::vector<int32_t>& counterparts) const;
  /// Whether a tensor of the model has this reference tensor's name.
  bool isNamed(int32_t reference) const { return isNamed_[reference]; }

 private:
  void matchNames();
  void matchOrigins();
  void addStructural(TensorId tensor, const std::vector<int32_t>& counterparts,
                     std::vector<Hint>& hints) const;

  const PairingRequest& request_;
  std::vector<int32_t> byName_;
  std::vector<int32_t> byOrigin_;
  std::vector<bool> isNamed_;
  /// The reference model's operators, by the sources of their operands.
  std::map<std::vector<TensorId>, std::vector<const Node*>> readers_;
};

}  // namespace cs

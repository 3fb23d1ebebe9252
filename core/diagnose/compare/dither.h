#pragma once

#include <unordered_set>

#include "core/ir/model.h"
#include "core/ir/value.h"

// Rounding errors that cannot be known, because the numbers before rounding are gone, are stood in
// for by random ones of their size. The same seed gives the same errors.

namespace cs {

/// Whether storing the constant has rounded it more than float32 would.
bool isRounded(const Tensor& constant);
/// Whether any of its tensors is so coarse.
bool roundsAnywhere(const Model& model);
/// The real numbers of such a constant, whose decoded value is `value`, dithered by its own steps.
Value ditheredConstant(const Tensor& constant, const Value& value, uint64_t seed);
/// Float32 numbers, dithered by a step and by a roundoff that is relative to each.
Value dithered(const Value& reals, double step, double roundoff, uint64_t seed);

/// The rounded constants of a model. One that both sides of a comparison hold adds no error.
class RoundedConstants {
 public:
  explicit RoundedConstants(const Model& model);
  bool contains(const Value& value) const;

 private:
  std::unordered_set<size_t> hashes_;
};

}  // namespace cs

#pragma once

#include "core/ir/value.h"

namespace cs {

/// Sums over some axes of a shape that has elements. The vector loops run along the last axes that
/// are all reduced or all kept.
class Summation {
 public:
  Summation(const Shape& shape, const std::vector<bool>& reduced);

  /// The input has a type that Runs can have, and the sums are float32 or int32.
  void operator()(const Value& input, std::byte* sums, int threads) const;

 private:
  int64_t length_ = 1;
  bool reducesRuns_ = false;
  /// Of each result, and from there to each of its runs.
  Ints origins_;
  Ints offsets_;
};

}  // namespace cs

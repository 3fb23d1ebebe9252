#pragma once

#include <span>

#include "core/compute/fixed_activations.h"

// Softmax as TFLite's reference kernels compute it on integers. Each works in place on one row of
// stored values, and leaves the output's zero point and range to the caller.

namespace cs {

class Softmax8 {
 public:
  Softmax8(float inputScale, float beta);

  /// Probabilities, in steps of 2^-outputBits.
  void softmax(std::span<int32_t> row, int outputBits) const;
  /// Their logarithms, in steps of 1/16.
  void logSoftmax(std::span<int32_t> row) const;

 private:
  /// Replaces each value by its distance below the largest, and returns the sum of the
  /// exponentials in Q12.19.
  int32_t sumOfExponentials(std::span<int32_t> row) const;

  /// By distance: the exponent in Q5.26, and the exponential in Q0.31.
  std::array<int32_t, 256> exponents_{};
  std::array<int32_t, 256> exponentials_{};
};

/// From int16 to Q0.15. TFLite Micro samples its tables in float, and TFLite in double.
void softmax16(std::span<int32_t> row, float inputScale, float beta, bool followsMicro);

}  // namespace cs

#pragma once

#include <array>

#include "core/base/function_ref.h"
#include "core/compute/fixed_point.h"

// Activation functions as TFLite's reference kernels compute them on integers.

namespace cs {

/// A function of int16, interpolated between 513 samples.
class InterpolatedTable {
 public:
  struct Scales {
    double input;
    int64_t inputZeroPoint;
    double output;
    /// The width of the output's range is rounded once, as in TFLite's LOG, and not twice.
    bool fusesOutputRange = false;
  };
  /// TFLite takes some tables' samples in float and others' in double, and the last bit shows it.
  template <class Real>
  static InterpolatedTable sample(const Scales& scales, FunctionRef<Real(Real)> function);

  int16_t operator()(int16_t x) const;

 private:
  std::array<int16_t, 513> samples_{};
};

/// Logistic and tanh from int16 with any scale to Q0.15.
class Int16Sigmoid {
 public:
  Int16Sigmoid(float inputScale, bool isTanh);
  int32_t operator()(int32_t x) const;

 private:
  bool isTanh_;
  int64_t factor_ = 3;
  int shift_ = 0;
};

/// From 8 bits less their zero point, to the same.
class FixedHardSwish {
 public:
  FixedHardSwish(float inputScale, float outputScale);
  int32_t operator()(int32_t x) const;

 private:
  Multiplier toOutput_;
  Multiplier toGate_;
};

}  // namespace cs

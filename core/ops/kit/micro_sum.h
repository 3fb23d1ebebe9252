#pragma once

#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/kernel_kit.h"

namespace cs::ops {

/// How TFLite Micro's int8 ADD_N and CUMSUM store a sum. They start it at a stored 0 and not at the
/// zero point, so that it is off by as many steps of the input as the zero point says.
class MicroSum {
 public:
  explicit MicroSum(const OpView& op)
      : zeroPoint_(op.input().zeroPoint()),
        toOutput_(Multiplier::of(op.input().scale() /
                                 std::ldexp(double{op.output().scale()}, kHeadroom))),
        narrowing_(narrowingFor(op.output())) {}

  static bool appliesTo(const OpView& op) {
    for (int i = 0; i < op.inputCount(); ++i) {
      if (op.holdsNumbers(i) && !sameEncoding(op.input(i), op.input())) return false;
    }
    return op.followsMicro() && isUniformlyQuantized(op) && op.input().dtype == DType::Int8;
  }

  Ints termsOf(const Value& input) const {
    Ints terms = integersOf(input);
    for (int64_t& term : terms) term -= zeroPoint_;
    return terms;
  }

  void store(Ints sums, Call& call) const {
    for (int64_t& sum : sums)
      sum = narrowing_(rescale(static_cast<int32_t>((sum - zeroPoint_) << kHeadroom), toOutput_));
    call.setOutput(0, fromIntegers(call.outputType(), sums));
  }

 private:
  static constexpr int kHeadroom = 19;

  int64_t zeroPoint_;
  Multiplier toOutput_;
  Narrowing narrowing_;
};

}  // namespace cs::ops

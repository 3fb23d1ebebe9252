#pragma once

#include "core/compute/float_vectors.h"
#include "core/compute/quantized_vectors.h"
#include "core/compute/strided.h"
#include "core/ops/kit/kernel_kit.h"

// Elementwise operators with two operands, which broadcast as in NumPy.

namespace cs {

/// Throws if they do not broadcast.
Shape broadcastShapes(const Shape& a, const Shape& b);

/// Two operands of one type, and a result like them.
Types inferBroadcast(const OpView& op);

/// Over operands 0 and 1 and the result.
StridedLoop broadcastLoop(const OpView& op);

template <class In, class Out>
void broadcast(const StridedLoop& loop, const In* a, const In* b, Out* out, auto function) {
  const int64_t count = loop.runLength();
  const bool aMoves = loop.steps()[0] != 0;
  const bool bMoves = loop.steps()[1] != 0;
  loop.forEachRun([&](const StridedLoop::Offsets& at) {
    const In* x = a + at[0];
    const In* y = b + at[1];
    Out* z = out + at[2];
    for (int64_t i = 0; i < count; ++i) z[i] = function(x[aMoves ? i : 0], y[bMoves ? i : 0]);
  });
}

/// Applies `function` to operands whose elements are In.
template <class In>
Kernel binary(const OpView& op, auto function) {
  return [loop = broadcastLoop(op), function](Call& call) {
    using Out = decltype(function(In(), In()));
    broadcast(loop, call.in<In>(0).data(), call.in<In>(1).data(), call.out<Out>().data(), function);
  };
}

/// For float32, with the fused activation.
Kernel floatBinary(const OpView& op, Binary operation);

/// For integers of any width and bools, computed as int64. Results that do not fit wrap around.
Kernel integerBinary(const OpView& op, std::function<int64_t(int64_t, int64_t)> function);

/// Combines a run of each operand, less their zero points, and leaves the results in the first.
using RunFunction = std::function<void(std::span<int32_t>, std::span<int32_t>)>;

/// For operands with one scale each.
Kernel quantizedBinary(const OpView& op, const Narrowing& narrowing, RunFunction function);

}  // namespace cs

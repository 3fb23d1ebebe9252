#include "core/ops/kit/rows.h"

#include "core/compute/threads.h"
#include "core/ops/call.h"

namespace cs {

Types inferRows(const OpView& op) { return {op.withRankAtLeast(0, 1)}; }

Kernel mapFloatRows(std::function<void(std::span<const float>, std::span<float>)> function) {
  return [function = std::move(function)](Call& call) {
    const std::span<const float> in = call.in<float>();
    const std::span<float> out = call.out<float>();
    const int64_t depth = call.input().type().dim(-1);
    const auto mapRows = [&](int64_t first, int64_t count) {
      for (int64_t at = first * depth; at < (first + count) * depth; at += depth)
        function(in.subspan(at, depth), out.subspan(at, depth));
    };
    forEachRange(std::ssize(in) / depth, call.threads(), mapRows, depth);
  };
}

Kernel mapQuantizedRows(const Narrowing& narrowing,
                        std::function<void(std::span<int32_t>)> function) {
  return [narrowing, function = std::move(function)](Call& call) {
    const TensorType& type = call.input().type();
    std::vector<int32_t> row(type.dim(-1));
    for (int64_t at = 0, count = type.count(); at < count; at += std::ssize(row)) {
      widen(call.input().bytes().data() + at * elementSize(type.dtype), type.dtype,
            static_cast<int32_t>(type.zeroPoint()), row);
      function(row);
      narrow(row, narrowing, call.output().writableBytes() + at * elementSize(narrowing.dtype));
    }
  };
}

}  // namespace cs

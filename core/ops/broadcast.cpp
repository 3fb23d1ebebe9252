#include "core/ops/broadcast.h"

namespace cs {

Shape broadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto size = result.end() - std::ssize(shorter);
  for (const int64_t other : shorter) {
    if (*size != other && *size != 1 && other != 1) {
      fail("shapes {} and {} do not broadcast", formatShape(a), formatShape(b));
    }
    if (*size == 1) *size = other;
    ++size;
  }
  return result;
}

Types inferBroadcast(const OpView& op) {
  op.checkTypeMatches(1, 0);
  return {op.input(0).withShape(broadcastShapes(op.input(0).shape, op.input(1).shape))};
}

StridedLoop broadcastLoop(const OpView& op) {
  const Shape& shape = op.output().shape;
  return {shape,
          {{0, broadcastStrides(op.input(0).shape, shape)},
           {0, broadcastStrides(op.input(1).shape, shape)},
           {0, stridesOf(shape)}}};
}

Kernel integerBinary(const OpView& op, std::function<int64_t(int64_t, int64_t)> function) {
  return [loop = broadcastLoop(op), function = std::move(function)](Call& call) {
    Ints results(call.outputType().count());
    broadcast(loop, integersOf(call.input(0)).data(), integersOf(call.input(1)).data(),
              results.data(), std::cref(function));
    call.setOutput(0, fromIntegers(call.outputType(), results));
  };
}

Kernel quantizedBinary(const OpView& op, const Narrowing& narrowing, RunFunction function) {
  return [loop = broadcastLoop(op), narrowing, function = std::move(function)](Call& call) {
    constexpr int64_t kChunk = 512;
    int32_t chunks[2][kChunk];
    const auto load = [&](int operand, int64_t start, int64_t done, int64_t count) {
      const Value& value = call.input(operand);
      const bool moves = loop.steps()[operand] != 0;
      const std::span<int32_t> chunk(chunks[operand], count);
      widen(value.bytes().data() + (start + (moves ? done : 0)) * elementSize(value.dtype()),
            value.dtype(), static_cast<int32_t>(value.type().zeroPoint()),
            moves ? chunk : chunk.first(1));
      if (!moves) std::ranges::fill(chunk.subspan(1), chunk[0]);
      return chunk;
    };
    std::byte* out = call.output().writableBytes();
    const int64_t outSize = elementSize(narrowing.dtype);
    loop.forEachRun([&](const StridedLoop::Offsets& at) {
      for (int64_t done = 0; done < loop.runLength(); done += kChunk) {
        const int64_t count = std::min(kChunk, loop.runLength() - done);
        const std::span<int32_t> results = load(0, at[0], done, count);
        function(results, load(1, at[1], done, count));
        narrow(results, narrowing, out + (at[2] + done) * outSize);
      }
    });
  };
}

}  // namespace cs

#include "core/ops/kit/broadcast.h"

#include "core/ops/kit/fused_activation.h"

namespace cs {
namespace {

/// One quantized operand of a plane, less its zero point, in chunks that may span several rows.
class PlaneReader {
 public:
  static constexpr int64_t kChunk = 1024;

  PlaneReader(const Value& value, const StridedLoop& loop, const StridedLoop::Plane& plane,
              int array)
      : dtype_(value.dtype()),
        size_(elementSize(dtype_)),
        zeroPoint_(static_cast<int32_t>(value.type().zeroPoint())),
        data_(value.bytes().data() + plane.start[array] * size_),
        step_(loop.steps()[array]),
        rowStep_(loop.rowSteps()[array]),
        count_(plane.rows * plane.length),
        length_(rowStep_ == step_ * plane.length ? count_ : plane.length) {}

  std::span<int32_t> chunkAt(int64_t first) {
    const std::span<int32_t> chunk(chunk_, std::min(kChunk, count_ - first));
    int64_t row = first / length_;
    int64_t column = first % length_;
    for (std::span<int32_t> rest = chunk; !rest.empty(); ++row, column = 0) {
      const std::span<int32_t> run = rest.first(std::min(length_ - column, std::ssize(rest)));
      widen(data_ + (row * rowStep_ + column * step_) * size_, dtype_, zeroPoint_,
            step_ != 0 ? run : run.first(1));
      if (step_ == 0) std::ranges::fill(run.subspan(1), run[0]);
      rest = rest.subspan(run.size());
    }
    return chunk;
  }

 private:
  DType dtype_;
  int64_t size_;
  int32_t zeroPoint_;
  const std::byte* data_;
  int64_t step_;
  int64_t rowStep_;
  int64_t count_;
  int64_t length_;
  alignas(64) int32_t chunk_[kChunk];
};

}  // namespace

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

Kernel floatBinary(const OpView& op, Binary operation) {
  return [=, loop = broadcastLoop(op), clamp = clampOf(op.fusedActivation())](Call& call) {
    const float* operands[] = {call.in<float>(0).data(), call.in<float>(1).data()};
    float* results = call.out<float>().data();
    loop.forEachPlane(call.threads(), [&](const StridedLoop::Plane& plane) {
      const auto rowsOf = [&](int i) {
        return OperandRows{operands[i] + plane.start[i], loop.rowSteps()[i], loop.steps()[i] != 0};
      };
      combine(operation, rowsOf(0), rowsOf(1), plane.rows, plane.length, clamp,
              results + plane.start[2]);
    });
  };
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
    std::byte* out = call.output().writableBytes();
    loop.forEachPlane(call.threads(), [&](const StridedLoop::Plane& plane) {
      PlaneReader first(call.input(0), loop, plane, 0);
      PlaneReader second(call.input(1), loop, plane, 1);
      for (int64_t done = 0; done < plane.rows * plane.length; done += PlaneReader::kChunk) {
        const std::span<int32_t> results = first.chunkAt(done);
        function(results, second.chunkAt(done));
        narrow(results, narrowing, out + (plane.start[2] + done) * elementSize(narrowing.dtype));
      }
    });
  };
}

}  // namespace cs

// TFLite Micro's Signal operators that carry samples over from one run to the next.

#include "core/ops/kit/signal_kit.h"

namespace cs::ops {
namespace {

/// Samples join a queue in chunks, with a queue for each row of the input. After each chunk, a
/// queue that holds a whole frame gives it and drops its oldest `step` samples. A frame that is not
/// whole yet is zeros, and makes the second result false.
struct Queues {
  OwnMemory memory;
  int64_t chunk;
  int64_t frame;
  int64_t step;
  /// What waits before the first run: zeros, or copies of the first chunk.
  int64_t leadingZeros = 0;
  int64_t leadingChunks = 0;

  void operator()(Call& call) const {
    const int64_t rowSize = call.input().type().dim(-1);
    const int64_t rows = call.input().count() / rowSize;
    Value waiting = memory.recall(call);
    if (!waiting || waiting.shape()[0] != rows) waiting = leading(call, rows);
    std::ranges::fill(call.out<int16_t>(), 0);
    int16_t* out = call.out<int16_t>().data();
    std::vector<int16_t> left;
    bool isWhole = true;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t waited = waiting.shape()[1];
      std::vector<int16_t> queue(waited + rowSize);
      std::copy_n(waiting.as<int16_t>().begin() + row * waited, waited, queue.begin());
      std::copy_n(call.in<int16_t>().begin() + row * rowSize, rowSize, queue.begin() + waited);
      int64_t first = 0;
      for (int64_t end = waited + chunk; end <= std::ssize(queue); end += chunk, out += frame) {
        if (end - first < frame) {
          isWhole = false;
          continue;
        }
        std::copy_n(queue.begin() + first, frame, out);
        first += step;
      }
      left.insert(left.end(), queue.begin() + first, queue.end());
    }
    if (call.outputCount() > 1) call.setOutput(1, fromIntegers(call.outputType(1), Ints{isWhole}));
    memory.keep(call, Value::of({rows, std::ssize(left) / rows}, left));
  }

  Value leading(const Call& call, int64_t rows) const {
    const TensorType type{DType::Int16, {rows, leadingZeros + leadingChunks * chunk}};
    requireSaneType(type);
    Value samples = Value::zeros(type);
    for (int64_t i = 0; i < leadingChunks; ++i)
      std::ranges::copy(call.in<int16_t>(), samples.writable<int16_t>().begin() + i * chunk);
    return samples;
  }
};

/// The length of the input's rows.
int64_t samplesOf(const OpView& op) {
  op.withType(0, DType::Int16);
  op.check(op.withRankAtLeast(0, 1).count() > 0, 0, "has no samples");
  return op.input().dim(-1);
}

Queues delayOf(const OpView& op) {
  const int64_t samples = samplesOf(op);
  return {.memory = OwnMemory(op),
          .chunk = samples,
          .frame = samples,
          .step = samples,
          .leadingZeros = optionIn(op, "delay_length", 0)};
}

Types inferDelay(const OpView& op) {
  return {{DType::Int16, withLastAxes(op, 1, {delayOf(op).frame})}};
}

Queues framerOf(const OpView& op) {
  const bool prefills = op.customOptions().flag("prefill");
  const int64_t size = optionIn(op, "frame_size", 1);
  const int64_t step = optionIn(op, "frame_step", 1, prefills ? size : INT32_MAX);
  op.check(samplesOf(op) % step == 0, 0, "has rows of {}, which steps of {} do not fill",
           samplesOf(op), step);
  return {.memory = OwnMemory(op),
          .chunk = step,
          .frame = size,
          .step = step,
          .leadingZeros = prefills ? size - step : 0};
}

Types inferFramer(const OpView& op) {
  const Queues framer = framerOf(op);
  return {{DType::Int16, withLastAxes(op, 1, {samplesOf(op) / framer.step, framer.frame})},
          {DType::Bool, {}}};
}

Queues stackerOf(const OpView& op) {
  const int64_t channels = optionIn(op, "num_channels", 1);
  vectorLength(op, 0, DType::Int16);
  op.checkCount(0, channels);
  const int64_t before = optionIn(op, "stacker_left_context", 0);
  const int64_t stacked = before + 1 + optionIn(op, "stacker_right_context", 0);
  return {.memory = OwnMemory(op),
          .chunk = channels,
          .frame = channels * stacked,
          .step = channels * optionIn(op, "stacker_step", 1, stacked),
          .leadingChunks = before};
}

Types inferStacker(const OpView& op) {
  return {{DType::Int16, {stackerOf(op).frame}}, {DType::Bool, {}}};
}

int64_t overlapStep(const OpView& op) {
  return optionIn(op, "frame_step", 1, op.withRankAtLeast(0, 2).dim(-1));
}

Types inferOverlapAdd(const OpView& op) {
  const TensorType& frames = op.withRankAtLeast(0, 2);
  if (frames.dtype != DType::Int16 && frames.dtype != DType::Float32) op.rejectType(0);
  return {{frames.dtype, withLastAxes(op, 2, {frames.dim(-2) * overlapStep(op)})}};
}

float overlapped(float a, float b) { return a + b; }
int16_t overlapped(int16_t a, int16_t b) {
  return static_cast<int16_t>(std::clamp(a + b, INT16_MIN, INT16_MAX));
}

template <class T>
Kernel overlapAdd(const OpView& op) {
  return [memory = OwnMemory(op), step = overlapStep(op),
          frames = splitAt(op.input().shape, op.input().rank() - 2)](Call& call) {
    if (call.input().count() == 0) return;
    Value pending = memory.recallOrZeros(call, {dtypeOf<T>(), {frames.outer, frames.inner}});
    const T* in = call.in<T>().data();
    T* out = call.out<T>().data();
    for (int64_t i = 0; i < frames.outer * frames.size; ++i) {
      const std::span<T> sums =
          pending.writable<T>().subspan(i / frames.size * frames.inner, frames.inner);
      for (T& sum : sums) sum = overlapped(sum, *in++);
      out = std::copy_n(sums.begin(), step, out);
      std::fill(std::copy(sums.begin() + step, sums.end(), sums.begin()), sums.end(), T{});
    }
    memory.keep(call, pending);
  };
}

Kernel prepareOverlapAdd(const OpView& op) {
  return op.input().dtype == DType::Int16 ? overlapAdd<int16_t>(op) : overlapAdd<float>(op);
}

template <Queues (*QueuesOf)(const OpView&)>
Kernel prepareQueues(const OpView& op) {
  return QueuesOf(op);
}

constexpr OpDef streaming(std::string_view name, std::string_view outputs,
                          Types (*infer)(const OpView&), Kernel (*prepare)(const OpView&)) {
  return {.code = Op::Custom,
          .customCode = name,
          .category = Category::Shape,
          .outputs = outputs,
          .traits = Trait::HasState,
          .infer = infer,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    streaming("SignalDelay", "output", inferDelay, prepareQueues<delayOf>),
    streaming("SignalFramer", "frames valid", inferFramer, prepareQueues<framerOf>),
    streaming("SignalStacker", "output valid", inferStacker, prepareQueues<stackerOf>),
    streaming("SignalOverlapAdd", "output", inferOverlapAdd, prepareOverlapAdd),
};

}  // namespace

Family audioStreams() { return kOperators; }

}  // namespace cs::ops

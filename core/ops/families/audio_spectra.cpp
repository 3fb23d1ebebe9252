// TFLite Micro's Signal operators between a frame of sound and its spectrum.

#include <bit>

#include "core/compute/real_fft.h"
#include "core/ops/kit/signal_kit.h"

namespace cs::ops {
namespace {

Types inferWindow(const OpView& op) {
  op.withType(0, DType::Int16);
  const int64_t size = vectorLength(op, 1, DType::Int16);
  op.check(size > 0 && op.withRankAtLeast(0, 1).count() % size == 0, 1,
           "has {} elements, which do not divide the input's {}", size, op.input().count());
  shiftOption(op, "shift");
  return {{DType::Int16, op.input().shape}};
}

Kernel prepareWindow(const OpView& op) {
  return [shift = shiftOption(op, "shift")](Call& call) {
    const std::span<const int16_t> weights = call.in<int16_t>(1);
    int16_t* out = call.out<int16_t>().data();
    for (size_t i = 0; const int16_t sample : call.in<int16_t>()) {
      const int32_t product = sample * weights[i++ % weights.size()];
      *out++ = static_cast<int16_t>(std::clamp(product >> shift, INT16_MIN, INT16_MAX));
    }
  };
}

Types inferAutoScale(const OpView& op) {
  return {{DType::Int16, {vectorLength(op, 0, DType::Int16)}}, {DType::Int32, {}}};
}

/// How far the samples can be shifted left. TFLite Micro keeps the peak in 16 bits, so that the
/// sample after a -32768 takes its place.
int headroomOf(std::span<const int16_t> samples) {
  int16_t peak = 0;
  for (const int16_t sample : samples) {
    if (sample > peak) {
      peak = sample;
    } else if (-sample > peak) {
      peak = static_cast<int16_t>(-sample);
    }
  }
  return peak > 0 ? std::countl_zero(static_cast<uint16_t>(peak)) - 1 : 0;
}

void autoScale(Call& call) {
  const int bits = call.out<int32_t>(1)[0] = headroomOf(call.in<int16_t>());
  std::ranges::transform(call.in<int16_t>(), call.out<int16_t>().begin(),
                         [bits](int16_t sample) { return static_cast<int16_t>(sample << bits); });
}

int64_t fftLength(const OpView& op) {
  const int64_t length = op.customOptions().integer("fft_length");
  require(isFftLength(length),
          "fft_length is {}, but must be even, at least 4, and a product of 2, 3 and 5", length);
  return length;
}

DType sampleType(const OpView& op) {
  const DType dtype = op.withRankAtLeast(0, 1).dtype;
  if (dtype != DType::Int16 && dtype != DType::Int32 && dtype != DType::Float32) op.rejectType(0);
  return dtype;
}

Types inferForward(const OpView& op) {
  const DType dtype = sampleType(op);
  const int64_t length = fftLength(op);
  op.check(op.input().dim(-1) <= length, 0, "has rows of {}, but fft_length is only {}",
           op.input().dim(-1), length);
  return {{dtype, withLastAxes(op, 1, {length + 2})}};
}

Types inferInverse(const OpView& op) {
  const DType dtype = sampleType(op);
  const int64_t length = fftLength(op);
  op.check(op.input().dim(-1) == length + 2, 0, "has rows of {} where fft_length needs {}",
           op.input().dim(-1), length + 2);
  return {{dtype, withLastAxes(op, 1, {length})}};
}

template <void (*Transform)(const Value&, int64_t, Value&)>
Kernel prepareFft(const OpView& op) {
  return [length = fftLength(op)](Call& call) { Transform(call.input(), length, call.output()); };
}

std::pair<int64_t, int64_t> binsOf(const OpView& op) {
  return {optionIn(op, "start_index", 0), optionIn(op, "end_index", 0, op.input().count() / 2)};
}

Types inferEnergy(const OpView& op) {
  const int64_t bins = vectorLength(op, 0, DType::Int16) / 2;
  binsOf(op);
  return {{DType::Uint32, {bins}}};
}

Kernel prepareEnergy(const OpView& op) {
  return [bins = binsOf(op)](Call& call) {
    const auto squared = [parts = call.in<int16_t>()](int64_t i) {
      return static_cast<uint32_t>(parts[i] * parts[i]);
    };
    const std::span<uint32_t> energies = call.out<uint32_t>();
    std::ranges::fill(energies, 0);
    for (int64_t k = bins.first; k < bins.second; ++k)
      energies[k] = squared(2 * k) + squared(2 * k + 1);
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::Custom,
     .customCode = "SignalWindow",
     .category = Category::Arithmetic,
     .inputs = "input weights",
     .infer = inferWindow,
     .prepare = prepareWindow},
    {.code = Op::Custom,
     .customCode = "SignalFftAutoScale",
     .category = Category::Normalization,
     .outputs = "output scale_bits",
     .infer = inferAutoScale,
     .prepare = [](const OpView&) -> Kernel { return autoScale; }},
    {.code = Op::Custom,
     .customCode = "SignalRfft",
     .category = Category::Arithmetic,
     .infer = inferForward,
     .prepare = prepareFft<forwardFft>},
    {.code = Op::Custom,
     .customCode = "SignalIrfft",
     .category = Category::Arithmetic,
     .infer = inferInverse,
     .prepare = prepareFft<inverseFft>},
    {.code = Op::Custom,
     .customCode = "SignalEnergy",
     .category = Category::Arithmetic,
     .infer = inferEnergy,
     .prepare = prepareEnergy},
};

}  // namespace

Family audioSpectra() { return kOperators; }

}  // namespace cs::ops

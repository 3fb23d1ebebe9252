// TFLite Micro's Signal operators that turn a spectrum's energies into the features of a speech
// model. Their unsigned arithmetic wraps around where TFLite Micro's does.

#include <array>
#include <bit>

#include "core/ops/kit/signal_kit.h"
#include "core/ops/kit/unary.h"

namespace cs::ops {
namespace {

enum BankOperand : uint8_t { kEnergies, kWeights, kUnweights, kBinStarts, kWeightStarts, kWidths };

Types inferFilterBank(const OpView& op) {
  vectorLength(op, kEnergies, DType::Uint32);
  vectorLength(op, kWeights, DType::Int16);
  vectorLength(op, kUnweights, DType::Int16);
  const int64_t channels = optionIn(op, "num_channels", 0);
  for (const int table : {kBinStarts, kWeightStarts, kWidths}) {
    op.check(vectorLength(op, table, DType::Int16) > channels, table,
             "has {} elements where num_channels needs {}", op.input(table).count(), channels + 1);
  }
  return {{DType::Uint64, {channels}}};
}

/// The filters are overlapping triangles. A band of bins is the falling side of one, with the
/// weights, and the rising side of the next, with the unweights.
void filterBank(Call& call) {
  const auto sumOf = [&](int64_t band, BankOperand weights) {
    const int64_t firstBin = call.in<int16_t>(kBinStarts)[band];
    const int64_t firstWeight = call.in<int16_t>(kWeightStarts)[band];
    const int64_t width = call.in<int16_t>(kWidths)[band];
    const std::span<const uint32_t> energies = call.in<uint32_t>(kEnergies);
    const std::span<const int16_t> factors = call.in<int16_t>(weights);
    require(width <= 0 || (firstBin >= 0 && firstBin + width <= std::ssize(energies) &&
                           firstWeight >= 0 && firstWeight + width <= std::ssize(factors)),
            "band {} reaches outside the input or the weights", band);
    uint64_t sum = 0;
    for (int64_t i = 0; i < width; ++i)
      sum += static_cast<uint64_t>(factors[firstWeight + i]) * energies[firstBin + i];
    return sum;
  };
  for (int64_t band = 0; uint64_t& channel : call.out<uint64_t>()) {
    channel = sumOf(band, kUnweights) + sumOf(band + 1, kWeights);
    ++band;
  }
}

Types inferSquareRoot(const OpView& op) {
  op.withType(1, DType::Int32);
  op.checkCount(1, 1);
  return {{DType::Uint32, {vectorLength(op, 0, DType::Uint64)}}};
}

/// To the nearest, but the root of a 32-bit number stays within 16 bits.
uint32_t roundedRoot(uint64_t x) {
  uint64_t root = 0;
  for (uint64_t bit = uint64_t{1} << 31; bit > 0; bit /= 2) {
    if ((root + bit) * (root + bit) <= x) root += bit;
  }
  const bool roundsUp = x - root * root > root && root != UINT32_MAX && root != UINT16_MAX;
  return static_cast<uint32_t>(root + roundsUp);
}

void squareRoot(Call& call) {
  const int32_t bits = call.in<int32_t>(1)[0];
  require(bits >= 0 && bits < 32, "scale_bits is {}, but must be from 0 to 31", bits);
  std::ranges::transform(call.in<uint64_t>(), call.out<uint32_t>().begin(),
                         [bits](uint64_t x) { return roundedRoot(x) >> bits; });
}

/// Follows each channel's noise with a moving average, and takes it off the signal.
class SpectralSubtraction {
 public:
  explicit SpectralSubtraction(const OpView& op)
      : memory_(op),
        smoothings_{
            {{factor(op, "smoothing"), factor(op, "one_minus_smoothing")},
             {factor(op, "alternate_smoothing"), factor(op, "alternate_one_minus_smoothing")}}},
        leastRemaining_(factor(op, "min_signal_remaining")),
        noiseBits_(shiftOption(op, "smoothing_bits")),
        factorBits_(shiftOption(op, "spectral_subtraction_bits")),
        clamps_(op.customOptions().flag("clamping")) {}

  void operator()(Call& call) const {
    Value estimates = memory_.recallOrZeros(call, {DType::Uint32, call.input().shape()});
    const std::span<const uint32_t> in = call.in<uint32_t>();
    for (size_t i = 0; i < in.size(); ++i) {
      const Smoothing& smoothing = smoothings_[i % 2];
      const uint32_t signal = in[i] << noiseBits_;
      uint32_t& noise = estimates.writable<uint32_t>()[i];
      noise = (signal * smoothing.ofSignal + noise * smoothing.ofNoise) >> factorBits_;
      if (clamps_) noise = std::min(noise, signal);
      call.out<uint32_t>()[i] = std::max<uint32_t>((signal - std::min(noise, signal)) >> noiseBits_,
                                                   (in[i] * leastRemaining_) >> factorBits_);
    }
    call.setOutput(1, estimates);
    memory_.keep(call, estimates);
  }

 private:
  struct Smoothing {
    uint64_t ofSignal;
    uint64_t ofNoise;
  };

  static uint64_t factor(const OpView& op, const char* key) { return optionIn(op, key, 0); }

  OwnMemory memory_;
  /// Of the even channels and of the odd ones.
  std::array<Smoothing, 2> smoothings_;
  uint64_t leastRemaining_;
  int noiseBits_;
  int factorBits_;
  bool clamps_;
};

Types inferSubtraction(const OpView& op) {
  const TensorType channels{DType::Uint32, {vectorLength(op, 0, DType::Uint32)}};
  op.checkCount(0, optionIn(op, "num_channels", 0));
  return {channels, channels};
}

/// A gain table starts with the gains of 0 and 1. For each longer bit width it has the three
/// coefficients of a parabola, and a gap.
constexpr int64_t parabolaOf(int width) { return 4 * width - 6; }

Types inferPcan(const OpView& op) {
  const int64_t channels = vectorLength(op, 0, DType::Uint32);
  vectorLength(op, 1, DType::Uint32);
  op.checkCount(1, channels);
  vectorLength(op, 2, DType::Int16);
  return {{DType::Uint32, {channels}}};
}

int16_t gainAt(uint32_t noise, std::span<const int16_t> table) {
  const int width = std::bit_width(noise);
  require(std::ssize(table) > (noise <= 2 ? noise : parabolaOf(width) + 2),
          "gain_lut is too short for a noise estimate of {}", noise);
  if (noise <= 2) return table[noise];
  const int16_t* parabola = &table[parabolaOf(width)];
  // The ten bits after the leading one.
  const int64_t x = (int64_t{noise} << 11 >> width) & 0x3FF;
  const int64_t slope = (parabola[2] * x >> 5) + parabola[1] * 32;
  return static_cast<int16_t>(parabola[0] + (static_cast<int32_t>(slope * x + (1 << 14)) >> 15));
}

/// From 12 fractional bits to 6: x²/4 below 2, and x - 1 from there on.
uint32_t shrink(uint32_t x) { return x < 2 << 12 ? x * x >> 20 : (x >> 6) - (1 << 6); }

Kernel preparePcan(const OpView& op) {
  return [shift = optionIn(op, "snr_shift", 0, 63)](Call& call) {
    const auto normalized = [&](uint64_t signal, uint32_t noise) {
      return shrink(signal * static_cast<uint32_t>(gainAt(noise, call.in<int16_t>(2))) >> shift);
    };
    std::ranges::transform(call.in<uint32_t>(), call.in<uint32_t>(1), call.out<uint32_t>().begin(),
                           normalized);
  };
}

constexpr int kLogBits = 16;
constexpr uint32_t kLogHalf = 1 << (kLogBits - 1);

/// With 16 fractional bits.
uint32_t naturalLog(uint32_t x) {
  constexpr int kSegments = 128;
  constexpr int kSegmentSize = (1 << kLogBits) / kSegments;
  constexpr uint64_t kLnOfTwo = 45426;
  // How far log2(1 + f) lies above f.
  const auto bulge = [](int32_t segment) {
    const double f = static_cast<double>(segment) / kSegments;
    return static_cast<int32_t>(std::lround(std::ldexp(std::log2(1 + f) - f, kLogBits)));
  };
  const int whole = std::bit_width(x) - 1;
  const auto fraction = static_cast<int32_t>((int64_t{x} << kLogBits >> whole) - (1 << kLogBits));
  const int32_t segment = fraction / kSegmentSize;
  // TFLite Micro divides by the whole range here, and not by the segment's size.
  const int32_t rise =
      (bulge(segment + 1) - bulge(segment)) * (fraction % kSegmentSize) >> kLogBits;
  const uint32_t binary = (whole << kLogBits) + fraction + bulge(segment) + rise;
  return (kLnOfTwo * binary + kLogHalf) >> kLogBits;
}

Kernel prepareLog(const OpView& op) {
  const auto scale = static_cast<uint32_t>(optionIn(op, "output_scale", 0));
  return mapElements<uint32_t>(
      [scale, bits = shiftOption(op, "input_correction_bits")](uint32_t x) {
        const uint32_t scaled =
            x << bits > 1 ? (scale * naturalLog(x << bits) + kLogHalf) >> kLogBits : 0;
        return static_cast<int16_t>(std::min<uint32_t>(scaled, INT16_MAX));
      });
}

constexpr OpDef kOperators[] = {
    {.code = Op::Custom,
     .customCode = "SignalFilterBank",
     .category = Category::Reduction,
     .inputs = "input weights unweights #frequency_starts #weight_starts #widths",
     .infer = inferFilterBank,
     .prepare = [](const OpView&) -> Kernel { return filterBank; }},
    {.code = Op::Custom,
     .customCode = "SignalFilterBankSquareRoot",
     .category = Category::Arithmetic,
     .inputs = "input scale_bits",
     .infer = inferSquareRoot,
     .prepare = [](const OpView&) -> Kernel { return squareRoot; }},
    {.code = Op::Custom,
     .customCode = "SignalFilterBankSpectralSubtraction",
     .category = Category::Normalization,
     .outputs = "output noise_estimate",
     .traits = Trait::HasState,
     .infer = inferSubtraction,
     .prepare = [](const OpView& op) -> Kernel { return SpectralSubtraction(op); }},
    {.code = Op::Custom,
     .customCode = "SignalPCAN",
     .category = Category::Normalization,
     .inputs = "input noise_estimate gain_lut",
     .infer = inferPcan,
     .prepare = preparePcan},
    {.code = Op::Custom,
     .customCode = "SignalFilterBankLog",
     .category = Category::Arithmetic,
     .infer =
         [](const OpView& op) {
           return Types{{DType::Int16, {vectorLength(op, 0, DType::Uint32)}}};
         },
     .prepare = prepareLog},
};

}  // namespace

Family audioFeatures() { return kOperators; }

}  // namespace cs::ops

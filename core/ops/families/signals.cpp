#include <bit>
#include <complex>
#include <numbers>

#include "core/ops/kit/unary.h"

namespace cs::ops {
namespace {

using Spectrum = std::vector<std::complex<double>>;

/// Of a size that is a power of two.
class FourierTransform {
 public:
  explicit FourierTransform(int64_t size) : next_(size) {
    for (int64_t k = 0; k < size / 2; ++k) {
      twiddles_.push_back(std::polar(
          1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(size)));
    }
  }

  /// In place, on elements `stride` apart.
  void operator()(std::complex<double>* data, int64_t stride) {
    const int64_t middle = std::ssize(twiddles_);
    // Stockham's order needs no bit reversal: each round merges transforms of length `half`.
    for (int64_t half = 1; half <= middle; half *= 2) {
      for (int64_t k = 0, turn = 0, turnStep = middle / half; k < half; ++k, turn += turnStep) {
        const std::complex<double> twiddle = twiddles_[turn];
        for (int64_t i = k; i < middle; i += half) {
          const std::complex<double> odd = data[(i + middle) * stride] * twiddle;
          next_[2 * i - k] = data[i * stride] + odd;
          next_[2 * i - k + half] = data[i * stride] - odd;
        }
      }
      for (int64_t i = 0; i < 2 * middle; ++i) data[i * stride] = next_[i];
    }
  }

 private:
  Spectrum twiddles_;
  Spectrum next_;
};

Shape fftLengths(const OpView& op) {
  op.checkCount(1, 2);
  Shape lengths = op.shapeOperand(1);
  for (const int64_t length : lengths) {
    op.check(std::has_single_bit(static_cast<uint64_t>(length)), 1,
             "holds {}, which is not a power of two", length);
  }
  return lengths;
}

Types inferRfft(const OpView& op) {
  const TensorType& input = op.withRankAtLeast(0, 2);
  const Shape lengths = fftLengths(op);
  return {{DType::Complex64, joinShapes(subShape(input.shape, 0, input.rank() - 2),
                                        {lengths[0], lengths[1] / 2 + 1})}};
}

Kernel prepareRfft(const OpView& op) {
  if (op.input().dtype != DType::Float32) return throughFloat(op);
  const Shape lengths = fftLengths(op);
  return [rows = lengths[0], columns = lengths[1], down = FourierTransform(lengths[0]),
          across = FourierTransform(lengths[1]),
          input = splitAt(op.input().shape, op.input().rank() - 2)](Call& call) mutable {
    Complex* out = call.out<Complex>().data();
    for (int64_t image = 0; image < input.outer; ++image) {
      Spectrum spectrum(rows * columns);
      for (int64_t y = 0; y < std::min(rows, input.size); ++y) {
        std::copy_n(call.in<float>().data() + (image * input.size + y) * input.inner,
                    std::min(columns, input.inner), &spectrum[y * columns]);
        across(&spectrum[y * columns], 1);
      }
      for (int64_t x = 0; x <= columns / 2; ++x) down(&spectrum[x], columns);
      for (int64_t y = 0; y < rows; ++y) {
        for (const std::complex<double> z : std::span(&spectrum[y * columns], columns / 2 + 1))
          *out++ = {static_cast<float>(z.real()), static_cast<float>(z.imag())};
      }
    }
  };
}

template <auto Part>
constexpr OpDef complexPart(Op code) {
  return {.code = code,
          .category = Category::Arithmetic,
          .infer =
              [](const OpView& op) {
                return Types{{DType::Float32, op.withType(0, DType::Complex64).shape}};
              },
          .prepare = [](const OpView&) { return mapElements<Complex>(Part); }};
}

constexpr OpDef kOperators[] = {
    {.code = Op::Rfft2D,
     .category = Category::Arithmetic,
     .inputs = "input #fft_length",
     .infer = inferRfft,
     .prepare = prepareRfft},
    complexPart<[](Complex z) { return z.real; }>(Op::Real),
    complexPart<[](Complex z) { return z.imag; }>(Op::Imag),
    complexPart<[](Complex z) { return std::hypot(z.real, z.imag); }>(Op::ComplexAbs),
};

}  // namespace

Family signals() { return kOperators; }

}  // namespace cs::ops

#include "core/compute/real_fft.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace cs {
namespace {

/// A complex number. Integer parts are fractions with no bit before the point: products round to
/// the nearest, and sums wrap around.
template <class T>
struct Point {
  static constexpr bool kIsFixed = std::is_integral_v<T>;
  using Wide = std::conditional_t<kIsFixed, int64_t, T>;

  T real = 0;
  T imag = 0;

  static Point of(Wide real, Wide imag) { return {static_cast<T>(real), static_cast<T>(imag)}; }

  static Point ofProducts(Wide real, Wide imag) {
    if constexpr (kIsFixed) {
      constexpr int kBits = std::numeric_limits<T>::digits;
      constexpr Wide kHalf = Wide{1} << (kBits - 1);
      return of((real + kHalf) >> kBits, (imag + kHalf) >> kBits);
    } else {
      return {real, imag};
    }
  }

  static Point atAngle(double angle) {
    const auto stored = [](double x) {
      return static_cast<T>(kIsFixed ? std::floor(0.5 + std::numeric_limits<T>::max() * x) : x);
    };
    return {stored(std::cos(angle)), stored(std::sin(angle))};
  }

  /// The sum of two int16 does not wrap before it is halved.
  static T halfOf(Wide sum) {
    if constexpr (kIsFixed) {
      return static_cast<T>(static_cast<int32_t>(sum) >> 1);
    } else {
      return sum / 2;
    }
  }

  Point operator+(Point z) const { return of(Wide{real} + z.real, Wide{imag} + z.imag); }
  Point operator-(Point z) const { return of(Wide{real} - z.real, Wide{imag} - z.imag); }
  Point operator*(T x) const { return ofProducts(Wide{real} * x, Wide{imag} * x); }
  Point operator*(Point z) const {
    return ofProducts(Wide{real} * z.real - Wide{imag} * z.imag,
                      Wide{real} * z.imag + Wide{imag} * z.real);
  }
  Point conjugate() const { return of(real, -Wide{imag}); }
  Point timesMinusI() const { return of(imag, -Wide{real}); }
  /// Makes room for a sum of `terms`, which floats do not need.
  Point shrunk(int64_t terms) const {
    return kIsFixed ? *this * static_cast<T>(std::numeric_limits<T>::max() / terms) : *this;
  }
};

/// The next factor that a transform splits off; 1 if there is none that it can.
int64_t radixOf(int64_t size) {
  for (const int64_t radix : {4, 2, 3, 5}) {
    if (size % radix == 0) return radix;
  }
  return 1;
}

/// Cooley and Tukey's transform of complex numbers, by decimation in time.
template <class T>
class ComplexFft {
 public:
  using Z = Point<T>;

  ComplexFft(int64_t size, bool isInverse) : isInverse_(isInverse) {
    for (int64_t k = 0; k < size; ++k) {
      const double angle =
          2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(size);
      roots_.push_back(Z::atAngle(isInverse ? angle : -angle));
    }
  }

  /// Transforms every `stride`th element of `in`.
  void operator()(const Z* in, Z* out, int64_t stride = 1) const {
    const int64_t size = std::ssize(roots_) / stride;
    if (size == 1) {
      *out = *in;
      return;
    }
    const int64_t radix = radixOf(size);
    const int64_t part = size / radix;
    for (int64_t j = 0; j < radix; ++j) (*this)(in + j * stride, out + j * part, stride * radix);
    for (int64_t k = 0; k < part; ++k) {
      Terms terms{out[k].shrunk(radix)};
      for (int64_t j = 1; j < radix; ++j)
        terms[j] = out[k + j * part].shrunk(radix) * roots_[j * k * stride];
      const Terms sums = butterfly(terms, radix);
      for (int64_t j = 0; j < radix; ++j) out[k + j * part] = sums[j];
    }
  }

 private:
  using Terms = std::array<Z, 5>;

  Terms butterfly(const Terms& x, int64_t radix) const {
    switch (radix) {
      case 2: return {x[0] + x[1], x[0] - x[1]};
      case 3: return ofThree(x);
      case 4: return ofFour(x);
      default: return ofFive(x);
    }
  }

  Terms ofThree(const Terms& x) const {
    const Z sum = x[1] + x[2];
    const Z middle = x[0] - Z{Z::halfOf(sum.real), Z::halfOf(sum.imag)};
    const Z side = ((x[1] - x[2]) * roots_[roots_.size() / 3].imag).timesMinusI();
    return {x[0] + sum, middle - side, middle + side};
  }

  Terms ofFour(const Terms& x) const {
    const Z even = x[0] + x[2];
    const Z odd = x[1] + x[3];
    const Z middle = x[0] - x[2];
    const Z side = (isInverse_ ? x[3] - x[1] : x[1] - x[3]).timesMinusI();
    return {even + odd, middle + side, even - odd, middle - side};
  }

  Terms ofFive(const Terms& x) const {
    const Z first = roots_[roots_.size() / 5];
    const Z second = roots_[roots_.size() / 5 * 2];
    const Z outerSum = x[1] + x[4];
    const Z innerSum = x[2] + x[3];
    const Z outerGap = x[1] - x[4];
    const Z innerGap = x[2] - x[3];
    const Z outer = x[0] + outerSum * first.real + innerSum * second.real;
    const Z inner = x[0] + outerSum * second.real + innerSum * first.real;
    const Z outerSide = (outerGap * first.imag + innerGap * second.imag).timesMinusI();
    const Z innerSide = (innerGap * first.imag - outerGap * second.imag).timesMinusI();
    return {x[0] + (outerSum + innerSum), outer - outerSide, inner + innerSide, inner - innerSide,
            outer + outerSide};
  }

  bool isInverse_;
  std::vector<Z> roots_;
};

/// Takes a real signal as half as many complex numbers, and untangles their transform.
template <class T>
class RealFft {
 public:
  using Z = Point<T>;
  using Wide = typename Z::Wide;

  RealFft(int64_t length, bool isInverse)
      : half_(length / 2), complex_(half_, isInverse), packed_(half_), result_(half_) {
    for (int64_t k = 0; k <= half_ / 2; ++k) {
      const double angle =
          std::numbers::pi * (static_cast<double>(k) / static_cast<double>(half_) + 0.5);
      turns_.push_back(Z::atAngle(isInverse ? angle : -angle));
    }
  }

  void forward(std::span<const T> signal, T* spectrum) {
    const auto sample = [&](int64_t i) { return i < std::ssize(signal) ? signal[i] : T{}; };
    for (int64_t k = 0; k < half_; ++k) packed_[k] = {sample(2 * k), sample(2 * k + 1)};
    complex_(packed_.data(), result_.data());
    const Z ends = result_[0].shrunk(2);
    store(spectrum, 0, Z::of(Wide{ends.real} + ends.imag, 0));
    store(spectrum, half_, Z::of(Wide{ends.real} - ends.imag, 0));
    for (int64_t k = 1; k <= half_ / 2; ++k) {
      const auto [even, odd] = untangle(result_[k], result_[half_ - k], k);
      store(spectrum, k,
            {Z::halfOf(Wide{even.real} + odd.real), Z::halfOf(Wide{even.imag} + odd.imag)});
      store(spectrum, half_ - k,
            {Z::halfOf(Wide{even.real} - odd.real), Z::halfOf(Wide{odd.imag} - even.imag)});
    }
  }

  void inverse(const T* spectrum, T* signal) {
    const auto bin = [&](int64_t k) { return Z{spectrum[2 * k], spectrum[2 * k + 1]}; };
    const Wide first = bin(0).real;
    packed_[0] = Z::of(first + bin(half_).real, first - bin(half_).real).shrunk(2);
    for (int64_t k = 1; k <= half_ / 2; ++k) {
      const auto [even, odd] = untangle(bin(k), bin(half_ - k), k);
      packed_[k] = even + odd;
      packed_[half_ - k] = (even - odd).conjugate();
    }
    complex_(packed_.data(), result_.data());
    for (int64_t k = 0; k < half_; ++k) store(signal, k, result_[k]);
    if constexpr (!Z::kIsFixed) {
      for (T& x : std::span(signal, 2 * half_)) x /= static_cast<T>(2 * half_);
    }
  }

 private:
  static void store(T* pairs, int64_t k, Z z) {
    pairs[2 * k] = z.real;
    pairs[2 * k + 1] = z.imag;
  }

  /// What the even and the odd samples add to bin `k`.
  std::pair<Z, Z> untangle(Z bin, Z mirrored, int64_t k) const {
    const Z a = bin.shrunk(2);
    const Z b = mirrored.conjugate().shrunk(2);
    return {a + b, (a - b) * turns_[k]};
  }

  int64_t half_;
  ComplexFft<T> complex_;
  std::vector<Z> turns_;
  std::vector<Z> packed_;
  std::vector<Z> result_;
};

template <class T>
void transformRowsOf(const Value& from, int64_t length, bool isInverse, Value& to) {
  RealFft<T> fft(length, isInverse);
  const int64_t fromSize = from.type().dim(-1);
  const int64_t toSize = to.type().dim(-1);
  for (int64_t row = 0; row < to.count() / toSize; ++row) {
    const std::span<const T> in = from.as<T>().subspan(row * fromSize, fromSize);
    T* out = to.writable<T>().data() + row * toSize;
    isInverse ? fft.inverse(in.data(), out) : fft.forward(in, out);
  }
}

void transformRows(const Value& from, int64_t length, bool isInverse, Value& to) {
  switch (from.dtype()) {
    case DType::Int16: return transformRowsOf<int16_t>(from, length, isInverse, to);
    case DType::Int32: return transformRowsOf<int32_t>(from, length, isInverse, to);
    default: return transformRowsOf<float>(from, length, isInverse, to);
  }
}

}  // namespace

bool isFftLength(int64_t length) {
  if (length < 4 || length % 2 != 0) return false;
  while (radixOf(length) > 1) length /= radixOf(length);
  return length == 1;
}

void forwardFft(const Value& signals, int64_t length, Value& spectra) {
  transformRows(signals, length, false, spectra);
}

void inverseFft(const Value& spectra, int64_t length, Value& signals) {
  transformRows(spectra, length, true, signals);
}

}  // namespace cs

#include "core/compute/error_sums.h"

#include <algorithm>

#include "core/compute/real_reader.h"
#include "core/ir/convert.h"

#ifndef CS_ERROR_LANES
#define CS_ERROR_LANES
namespace cs {
namespace {

/// No vector has more lanes.
constexpr size_t kPadding = 16;
enum Sum : uint8_t { kSignal, kNoise, kProduct, kAbsolute, kLargest, kClipped, kSumCount };

/// Rows of real numbers from both sides. `kPadding` more can be read after the last.
struct ErrorRows {
  const float* own;
  const float* reference;
  size_t count;
  size_t width;
  float low;
  float high;
};

}  // namespace
}  // namespace cs
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/error_sums.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {
namespace {

/// `sums` has a padded row for each Sum.
void addColumns(const ErrorRows& rows, float* sums) {
  const hn::CappedTag<float, kPadding> d;
  const size_t stride = rows.width + kPadding;
  const auto low = hn::Set(d, rows.low);
  const auto high = hn::Set(d, rows.high);
  const auto one = hn::Set(d, 1);
  // The processor does not foresee a walk down columns.
  const size_t ahead = rows.count * rows.width * sizeof(float);
  for (size_t column = 0; column < rows.width; column += hn::Lanes(d)) {
    float* at = sums + column;
    auto signal = hn::LoadU(d, at + kSignal * stride);
    auto noise = hn::LoadU(d, at + kNoise * stride);
    auto product = hn::LoadU(d, at + kProduct * stride);
    auto absolute = hn::LoadU(d, at + kAbsolute * stride);
    auto largest = hn::LoadU(d, at + kLargest * stride);
    auto clipped = hn::LoadU(d, at + kClipped * stride);
    for (size_t i = column; i < rows.count * rows.width; i += rows.width) {
      const auto own = hn::LoadU(d, rows.own + i);
      const auto reference = hn::LoadU(d, rows.reference + i);
      prefetch(reinterpret_cast<uintptr_t>(rows.own + i) + ahead);
      prefetch(reinterpret_cast<uintptr_t>(rows.reference + i) + ahead);
      const auto error = hn::Abs(own - reference);
      signal = hn::MulAdd(reference, reference, signal);
      noise = hn::MulAdd(error, error, noise);
      product = hn::MulAdd(own, reference, product);
      absolute = absolute + error;
      largest = hn::Max(largest, error);
      clipped = clipped +
                hn::IfThenElseZero(hn::Or(hn::Lt(reference, low), hn::Gt(reference, high)), one);
    }
    hn::StoreU(signal, d, at + kSignal * stride);
    hn::StoreU(noise, d, at + kNoise * stride);
    hn::StoreU(product, d, at + kProduct * stride);
    hn::StoreU(absolute, d, at + kAbsolute * stride);
    hn::StoreU(largest, d, at + kLargest * stride);
    hn::StoreU(clipped, d, at + kClipped * stride);
  }
}

/// Flipping the sign bit turns int8 into uint8.
void bytesToReals(const uint8_t* HWY_RESTRICT stored, uint8_t flip, float zero, float scale,
                  size_t count, float* HWY_RESTRICT reals) {
  for (size_t i = 0; i < count; ++i)
    reals[i] = (static_cast<float>(stored[i] ^ flip) - zero) * scale;
}

}  // namespace
}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(addColumns);
HWY_EXPORT(bytesToReals);

/// Attention masks lie below this. They would drown every other element.
constexpr double kMask = -1e8;
constexpr size_t kLeastWidth = 48;
/// So many elements are turned into real numbers at a time, and stay in the cache.
constexpr size_t kChunk = 2048;
/// Sums this short keep their digits in float.
constexpr size_t kRowsInBlock = 256;

double share(double sum, int64_t count) {
  return count == 0 ? 0 : sum / static_cast<double>(count);
}

/// Hands out runs of a value's real numbers. Those of float32 and of bytes are never all copied.
class RealRuns {
 public:
  explicit RealRuns(const Value& value)
      : isBytes_(value.type().isQuantized() && !value.type().isPerChannel() &&
                 elementSize(value.dtype()) == 1),
        value_(isBytes_ ? value : dequantize(value)),
        size_(value.count()) {}

  const Value& value() const { return value_; }

  /// `count` numbers, then zeros up to `padded`, then kPadding more that can be read.
  const float* read(size_t first, size_t count, size_t padded) {
    const std::byte* bytes = value_.bytes().data();
    const float* reals = isBytes_ ? nullptr : reinterpret_cast<const float*>(bytes) + first;
    if (reals && count == padded && first + count + kPadding <= size_) return reals;
    if (copy_.size() < padded + kPadding) copy_.resize(padded + kPadding);
    if (reals) {
      std::copy_n(reals, count, copy_.begin());
    } else {
      const uint8_t flip = kindOf(value_.dtype()) == DTypeKind::Signed ? 128 : 0;
      HWY_DYNAMIC_DISPATCH(bytesToReals)
      (reinterpret_cast<const uint8_t*>(bytes) + first, flip,
       static_cast<float>(value_.type().zeroPoint() + flip), value_.type().scale(), count,
       copy_.data());
    }
    std::fill(copy_.begin() + count, copy_.begin() + padded, 0);
    return copy_.data();
  }

 private:
  bool isBytes_;
  Value value_;
  size_t size_;
  std::vector<float> copy_;
};

/// Sums columns in float lanes, and adds those up in double after each block of rows.
class ColumnSummer {
 public:
  ColumnSummer(const Value& own, const Value& reference) : own_(own), reference_(reference) {
    const double step = stepOf(own.type());
    if (step == 0) return;
    const IntegerRange range = rangeOf(own.dtype());
    const auto zero = static_cast<double>(own.type().zeroPoint());
    // Rows are filled up with zeros, which must not count.
    low_ = static_cast<float>(std::min((static_cast<double>(range.lowest) - zero - 1) * step, 0.0));
    high_ =
        static_cast<float>(std::max((static_cast<double>(range.highest) - zero + 1) * step, 0.0));
  }

  /// The elements from `first` to `end` belong to the channels in turn.
  void add(size_t first, size_t end, std::span<ErrorSums> channels) {
    width_ = (kLeastWidth + channels.size() - 1) / channels.size() * channels.size();
    for (size_t block = first; block < end; block += kRowsInBlock * width_) {
      const size_t blockEnd = std::min(end, block + kRowsInBlock * width_);
      sumBlock(block, blockEnd);
      const size_t wholeRows = (blockEnd - block) / width_;
      const size_t rest = (blockEnd - block) % width_;
      for (size_t column = 0, channel = 0; column < width_; ++column) {
        addColumn(block, column, wholeRows + (column < rest ? 1 : 0), channels[channel]);
        if (++channel == channels.size()) channel = 0;
      }
    }
  }

 private:
  void sumBlock(size_t first, size_t end) {
    sums_.assign(kSumCount * (width_ + kPadding), 0);
    const size_t chunk = std::max<size_t>(kChunk / width_, 8) * width_;
    for (size_t at = first; at < end; at += chunk) {
      const size_t count = std::min(chunk, end - at);
      const size_t rows = (count + width_ - 1) / width_;
      HWY_DYNAMIC_DISPATCH(addColumns)
      ({own_.read(at, count, rows * width_), reference_.read(at, count, rows * width_), rows,
        width_, low_, high_},
       sums_.data());
    }
  }

  void addColumn(size_t first, size_t column, size_t rows, ErrorSums& channel) const {
    const auto sum = [&](Sum which) { return sums_[which * (width_ + kPadding) + column]; };
    const auto clipped = static_cast<int64_t>(sum(kClipped));
    const float energy = sum(kSignal) + sum(kNoise);
    if (energy < kMask * kMask && (energy > 1e-16F || sum(kLargest) == 0)) [[likely]] {
      channel += {static_cast<int64_t>(rows),
                  0,
                  clipped,
                  sum(kSignal),
                  sum(kNoise),
                  sum(kProduct),
                  sum(kAbsolute),
                  sum(kLargest)};
      return;
    }
    // There may be a mask or NaN, or squares that leave float's range.
    const RealReader own(own_.value());
    const RealReader reference(reference_.value());
    for (size_t row = 0, at = first + column; row < rows; ++row, at += width_) {
      const auto wanted = static_cast<float>(reference.at(at));
      const int64_t before = channel.count;
      channel.add(static_cast<float>(own.at(at)), wanted);
      channel.clipped += channel.count > before && (wanted < low_ || wanted > high_);
    }
  }

  RealRuns own_;
  RealRuns reference_;
  float low_ = -INFINITY;
  float high_ = INFINITY;
  size_t width_ = 0;
  std::vector<float> sums_;
};

}  // namespace

void ErrorSums::add(double own, double reference) {
  const double error = std::abs(own - reference);
  if (!(error < INFINITY && reference > kMask)) [[unlikely]] {
    if (own == reference || (own <= kMask && reference <= kMask)) return;
    if (!std::isfinite(error)) {
      nonFinite += !std::isnan(own) || !std::isnan(reference);
      return;
    }
  }
  *this += {1, 0, 0, reference * reference, error * error, own * reference, error, error};
}

ErrorSums& ErrorSums::operator+=(const ErrorSums& other) {
  count += other.count;
  nonFinite += other.nonFinite;
  clipped += other.clipped;
  signal += other.signal;
  noise += other.noise;
  product += other.product;
  absolute += other.absolute;
  largest = std::max(largest, other.largest);
  return *this;
}

double ErrorSums::sqnr() const {
  if (nonFinite > 0) return -kExactDb;
  return noise == 0 ? kExactDb : std::clamp(10 * std::log10(signal / noise), -kExactDb, kExactDb);
}

double ErrorSums::cosine() const {
  if (noise == 0) return 1;
  const double ownEnergy = noise - signal + 2 * product;
  if (signal == 0 || ownEnergy <= 0) return 0;
  return std::clamp(product / std::sqrt(signal * ownEnergy), -1.0, 1.0);
}

double ErrorSums::mean() const { return share(absolute, count); }

double ErrorSums::rootMeanSquare() const { return std::sqrt(share(noise, count)); }

double stepOf(const TensorType& type) {
  return type.isQuantized() ? std::ranges::max(type.quantization->scales) : 0;
}

std::vector<ErrorSums> errorsByChannel(const Value& own, const Value& reference,
                                       Channels channels) {
  std::vector<ErrorSums> sums(channels.count);
  ColumnSummer summer(own, reference);
  const int64_t count = own.count();
  if (channels.stride == 1) summer.add(0, count, sums);
  for (int64_t run = 0; channels.stride > 1 && run < count / channels.stride; ++run) {
    summer.add(run * channels.stride, (run + 1) * channels.stride,
               std::span(sums).subspan(run % channels.count, 1));
  }
  return sums;
}

Value absoluteDifference(const Value& own, const Value& reference) {
  const Value ours = dequantize(own);
  const Value theirs = dequantize(reference);
  Value difference = Value::allocate({DType::Float32, own.shape()});
  std::ranges::transform(ours.as<float>(), theirs.as<float>(), difference.writable<float>().begin(),
                         [](float a, float b) { return a == b ? 0 : std::abs(a - b); });
  return difference;
}

}  // namespace cs
#endif

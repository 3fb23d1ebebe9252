#pragma once

#include "core/ir/value.h"

namespace cs {

/// Running sums over pairs of real numbers: the model's, and the reference's.
struct ErrorSums {
  int64_t count = 0;
  /// Pairs in which NaN or infinity meets something else. They are in no sum.
  int64_t nonFinite = 0;
  double signal = 0;
  double noise = 0;
  double product = 0;
  double absolute = 0;
  double largest = 0;

  void add(double own, double reference);
  ErrorSums& operator+=(const ErrorSums& other);

  /// In decibels, from -200 to 200, which equal numbers give.
  double sqnr() const;
  double cosine() const;
  double mean() const;
  double rootMeanSquare() const;
};

/// How a tensor differs from its reference, over any number of records, in constant memory.
class TensorError {
 public:
  /// `reference` is float32, in the shape of `own`.
  void add(const Value& own, const Value& reference);

  const ErrorSums& whole() const { return whole_; }
  /// Along the last axis. Empty for a vector, or if that axis changes its length.
  const std::vector<ErrorSums>& channels() const { return channels_; }
  /// The one with the lowest SQNR, of those where the reference is not all zero; -1 if none.
  int64_t worstChannel() const;

  // These three are 0 unless the tensor is quantized.
  /// The real size of a quantization step; the largest, if there are several.
  double step() const { return step_; }
  /// The share of the reference that lies more than a step outside the tensor's range.
  double clippedShare() const;
  /// How many different stored values occur. Only for types of up to 16 bits.
  int64_t levels() const;

 private:
  void addQuantized(const Value& own, std::span<const float> reference);

  ErrorSums whole_;
  std::vector<ErrorSums> channels_;
  double step_ = 0;
  int64_t clipped_ = 0;
  std::vector<uint8_t> isLevelUsed_;
};

}  // namespace cs

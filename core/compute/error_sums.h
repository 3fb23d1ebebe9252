#pragma once

#include <cmath>

#include "core/compute/tensor_statistics.h"

namespace cs {

/// Running sums over pairs of real numbers: the model's, and the reference's.
struct ErrorSums {
  int64_t count = 0;
  /// Pairs in which NaN or infinity meets something else. They are in no sum.
  int64_t nonFinite = 0;
  /// Reference numbers more than a step outside the range of the model's quantized type.
  int64_t clipped = 0;
  double signal = 0;
  double noise = 0;
  double product = 0;
  double absolute = 0;
  double largest = 0;

  void add(double own, double reference);
  ErrorSums& operator+=(const ErrorSums& other);

  bool isEmpty() const { return count + nonFinite == 0; }
  /// In decibels, from -kExactDb to kExactDb, which equal numbers give.
  double sqnr() const;
  double cosine() const;
  double mean() const;
  double rootMeanSquare() const;
};

constexpr double kExactDb = 200;

/// The real size of a quantization step; the largest, if there are several; 0 if there is none.
double stepOf(const TensorType& type);

/// The sums of each channel, in one pass over two numeric values of equal size.
std::vector<ErrorSums> errorsByChannel(const Value& own, const Value& reference, Channels channels);

/// Of the real numbers, as float32.
Value absoluteDifference(const Value& own, const Value& reference);

}  // namespace cs

#pragma once

#include "core/ops/call.h"
#include "core/ops/fused_activation.h"
#include "core/ops/linear.h"

// The kinds of arithmetic that a LinearPlan runs in. Each turns operands into lanes, and sums into
// results. One is made for every call.

namespace cs {

/// Where a row of sums comes from and goes to.
struct RowPlace {
  int64_t input;
  int64_t channel;
  int64_t output;
};

class FloatArithmetic {
 public:
  using Lane = float;
  struct Constants {
    Constants(const LinearPlan& plan, const Call& call);
    std::vector<float> biases;
    Clamp clamp;
  };

  FloatArithmetic(const Constants& constants, const LinearPlan& plan, const Value& staged,
                  Call& call);
  static Value weightLanes(const Value& weights);
  const float* inputLanes() const { return input_; }
  void finish(std::span<float> sums, const RowPlace& place) const;

 private:
  const Constants& constants_;
  const float* input_;
  float* output_;
};

/// Float input and output, with 8-bit or narrower weights and an input quantized on the fly.
class DynamicRangeArithmetic {
 public:
  using Lane = int16_t;
  struct Constants : FloatArithmetic::Constants {
    Constants(const LinearPlan& plan, const Call& call);
    std::vector<float> weightScales;
  };

  DynamicRangeArithmetic(const Constants& constants, const LinearPlan& plan, const Value& staged,
                         Call& call);
  static Value weightLanes(const Value& weights);
  const int16_t* inputLanes() const { return input_.data(); }
  void finish(std::span<int32_t> sums, const RowPlace& place) const;

 private:
  const Constants& constants_;
  int64_t groupSize_;
  std::vector<int16_t> input_;
  std::vector<float> groupScales_;
  float* output_;
};

struct Requantization {
  Requantization(const LinearPlan& plan, const Call& call);
  Ints wideBiases;
  std::vector<int32_t> biases;
  std::vector<int32_t> mantissas;
  std::vector<int32_t> exponents;
  Narrowing narrowing;
  bool hasInt32Bias;
};

/// 8-bit input: 32-bit sums, rounded twice.
class NarrowArithmetic {
 public:
  using Lane = int16_t;
  using Constants = Requantization;

  NarrowArithmetic(const Constants& constants, const LinearPlan& plan, const Value& staged,
                   Call& call);
  static Value weightLanes(const Value& weights);
  const int16_t* inputLanes() const { return input_.as<int16_t>().data(); }
  void finish(std::span<int32_t> sums, const RowPlace& place) const;

 private:
  const Constants& constants_;
  Value input_;
  std::byte* output_;
};

/// 16-bit input: 64-bit sums, rounded once unless the bias is int32.
class WideArithmetic {
 public:
  using Lane = double;
  using Constants = Requantization;

  WideArithmetic(const Constants& constants, const LinearPlan& plan, const Value& staged,
                 Call& call);
  static Value weightLanes(const Value& weights);
  const double* inputLanes() const { return input_.as<double>().data(); }
  void finish(std::span<double> sums, const RowPlace& place) const;

 private:
  const Constants& constants_;
  Value input_;
  int16_t* output_;
};

}  // namespace cs

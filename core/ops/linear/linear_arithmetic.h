#pragma once

#include <array>

#include "core/compute/integer_sums.h"
#include "core/compute/products.h"
#include "core/ops/call.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/linear/linear.h"

namespace cs {

/// So few rows of one panel's sums stay in the first-level cache until they are finished.
constexpr int64_t kBlockRows = 8 * kTileRows;
/// Where each row of such sums starts.
constexpr auto kBlockOffsets = [] {
  std::array<int64_t, kBlockRows> offsets{};
  for (int64_t row = 0; row < kBlockRows; ++row) offsets[row] = row * kMaxPanelWidth;
  return offsets;
}();

/// Rows of a RowGroup times at most kMaxPanelWidth columns. Float depthwise blocks may be wider.
struct SumBlock {
  std::span<const int64_t> inputRows;
  std::span<const int64_t> outputRows;
  int64_t firstChannel;
  int64_t columns;
  int64_t firstColumn;
  /// For integer lanes: of each column, over the group's taps.
  const int32_t* weightSums;
  std::byte* output;
};

/// One LinearPath: how operands become lanes, and how sums become results.
class Arithmetic {
 public:
  using Summing = FunctionRef<void(const Destination&)>;

  virtual ~Arithmetic() = default;

  virtual DType laneType() const = 0;
  virtual Value weightLanes(const Value& weights) const = 0;
  /// Once in each call, before its blocks. `lanes` is empty or as the call before left it, and
  /// stays empty if `staged` will do as it is.
  virtual void makeLanes(const Value& staged, Value& lanes, int threads) = 0;
  /// Has the sums written where it wants them, and stores the results. Any thread may call it.
  virtual void compute(const SumBlock& block, Summing sum) const = 0;
};

bool hasZeroPoints(const TensorType& type);

/// The bias that something was made from.
class KnownBias {
 public:
  /// True at first, and if the call has another. From then on it knows that one.
  bool changesIn(const LinearPlan& plan, const Call& call) {
    const Bytes* bias = call.has(plan.bias) ? &call.input(plan.bias).bytes() : nullptr;
    if (bytes_ && (!bias || bias->data() == bytes_->data())) return false;
    bytes_ = bias ? *bias : Bytes();
    return true;
  }

 private:
  std::optional<Bytes> bytes_;
};

/// For the types and the bias of this call.
std::unique_ptr<Arithmetic> arithmeticFor(LinearPath path, const LinearPlan& plan,
                                          const Call& call);

/// The constants of an integer result, by output channel.
struct Requantization {
  Requantization(const LinearPlan& plan, const Call& call);

  ChannelRescaling from(int64_t channel, int32_t inputZeroPoint) const {
    return {inputZeroPoint, &biases[channel], &mantissas[channel], &exponents[channel],
            factors.empty() ? nullptr : &factors[channel]};
  }

  Ints wideBiases;
  std::vector<int32_t> biases;
  std::vector<int32_t> mantissas;
  std::vector<int32_t> exponents;
  /// Only for Rounding::Single, which 8-bit inputs and outputs have.
  std::vector<float> factors;
  Narrowing narrowing;
  bool hasInt32Bias;
};

}  // namespace cs

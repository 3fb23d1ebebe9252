#include "core/ops/linear/linear_arithmetic.h"

#include "core/compute/integer_sums.h"
#include "core/compute/threads.h"
#include "core/ir/convert.h"
#include "core/ops/kit/real_operands.h"

namespace cs {
namespace {

/// Output channels are the last axis of every linear operator's result.
int64_t channelCount(const Call& call) { return call.outputType().dim(-1); }

/// The runs of elements that share a zero point.
AxisSplit zeroPointRuns(const TensorType& type) {
  return hasZeroPoints(type) ? type.channels() : AxisSplit{1, 1, type.count()};
}

/// 8-bit elements less their zero points.
Value centredInt16(const Value& value) {
  Value lanes = Value::allocate({DType::Int16, value.shape()});
  const auto [outer, channels, inner] = zeroPointRuns(value.type());
  for (int64_t run = 0; run < outer * channels; ++run) {
    widen(value.bytes().data() + run * inner, memoryType(value.dtype()),
          static_cast<int32_t>(value.type().zeroPoint(run % channels)),
          lanes.writable<int16_t>().subspan(run * inner, inner));
  }
  return lanes;
}

Value centredDoubles(const Value& value) {
  Value lanes = Value::allocate({DType::Float64, value.shape()});
  const std::span<double> numbers = lanes.writable<double>();
  readNumbers(value, 0, numbers);
  const auto [outer, channels, inner] = zeroPointRuns(value.type());
  for (int64_t run = 0; run < outer * channels; ++run) {
    const auto zeroPoint = static_cast<double>(value.type().zeroPoint(run % channels));
    for (double& number : numbers.subspan(run * inner, inner)) number -= zeroPoint;
  }
  return lanes;
}

class FloatArithmetic : public Arithmetic {
 public:
  FloatArithmetic(const LinearPlan& plan, const Call& call)
      : biases_(realsOf(call, plan.bias, channelCount(call))), clamp_(clampOf(plan.activation)) {}

  DType laneType() const override { return DType::Float32; }
  Value weightLanes(const Value& weights) const override { return dequantize(weights); }
  void makeLanes(const Value&, Value&, int) override {}
  void compute(const SumBlock& block, Summing sum) const override {
    sum({block.output + block.firstColumn * sizeof(float), block.outputRows.data(),
         &biases_[block.firstChannel], clamp_});
  }

 private:
  std::vector<float> biases_;
  Clamp clamp_;
};

/// Multiplies 8-bit inputs as they are stored, or as near to that as the processor allows.
class ByteArithmetic : public Arithmetic {
 public:
  ByteArithmetic(const LinearPlan& plan, const Call& call) : isDepthwise_(plan.isDepthwise) {
    const TensorType& weights = call.input(plan.weights).type();
    usesBytes_ = !isDepthwise_ && multipliesBytes() && memoryType(weights.dtype) == DType::Int8 &&
                 !hasZeroPoints(weights) &&
                 memoryType(call.input(plan.input).dtype()) != DType::Uint8;
    overruns_ = plan.products[0].weights.depth % 4 != 0;
  }

  DType laneType() const override { return usesBytes_ ? DType::Int8 : DType::Int16; }
  Value weightLanes(const Value& weights) const override {
    return usesBytes_ ? weights : centredInt16(weights);
  }

 protected:
  bool readsAsStored() const { return isDepthwise_ || (usesBytes_ && !overruns_); }

  void copyToLanes(const Value& stored, Value& lanes, int threads) const {
    const int64_t count = stored.count();
    if (!lanes)
      lanes = Value::allocate({usesBytes_ ? DType::Int8 : DType::Int16, {count + kPatchOverrun}});
    forEachRange(count, threads, [&](int64_t first, int64_t size) {
      const std::byte* from = stored.bytes().data() + first;
      if (usesBytes_) {
        std::copy_n(from, size, lanes.writableBytes() + first);
      } else {
        widen(from, memoryType(stored.dtype()), 0, lanes.writable<int16_t>().subspan(first, size));
      }
    });
  }

  /// By how much the products take those lanes to exceed the stored values.
  int32_t laneOffset() const { return usesBytes_ ? kByteOffset : 0; }

  /// Calls `finish` with the block's sums.
  static void withSums(const SumBlock& block, int64_t resultSize, Summing sum,
                       FunctionRef<void(const IntegerSums&)> finish) {
    std::byte* output = block.output + block.firstColumn * resultSize;
    alignas(64) int32_t sums[kBlockRows * kMaxPanelWidth];
    sum({reinterpret_cast<std::byte*>(sums), kBlockOffsets.data()});
    finish({sums, kMaxPanelWidth, block.columns, block.weightSums, output, block.outputRows});
  }

 private:
  bool isDepthwise_;
  bool usesBytes_;
  bool overruns_;
};

class DynamicRangeArithmetic : public ByteArithmetic {
 public:
  DynamicRangeArithmetic(const LinearPlan& plan, const Call& call)
      : ByteArithmetic(plan, call),
        run_(plan.quantizedRun),
        isAsymmetric_(plan.quantizesAsymmetrically),
        biases_(realsOf(call, plan.bias, channelCount(call))),
        clamp_(clampOf(plan.activation)) {
    for (int64_t channel = 0; channel < channelCount(call); ++channel)
      weightScales_.push_back(call.input(plan.weights).type().scale(channel));
  }

  void makeLanes(const Value& staged, Value& lanes, int threads) override {
    Value steps = Value::allocate({DType::Int8, staged.shape()});
    encodings_.resize(staged.count() / run_);
    for (int64_t i = 0; i < std::ssize(encodings_); ++i) {
      encodings_[i] = quantizeByOwnRange(staged.as<float>().subspan(i * run_, run_), isAsymmetric_,
                                         steps.writableBytes() + i * run_);
      encodings_[i].zeroPoint += laneOffset();
    }
    if (!readsAsStored()) return copyToLanes(steps, lanes, threads);
    lanes = std::move(steps);
  }

  void compute(const SumBlock& block, Summing sum) const override {
    std::array<Encoding, kBlockRows> inputs;
    std::ranges::transform(block.inputRows, inputs.begin(),
                           [&](int64_t row) { return encodings_[row / run_]; });
    withSums(block, sizeof(float), sum, [&](const IntegerSums& sums) {
      dequantize(sums, {inputs.data(), &weightScales_[block.firstChannel],
                        &biases_[block.firstChannel], clamp_});
    });
  }

 private:
  int64_t run_;
  bool isAsymmetric_;
  std::vector<float> biases_;
  Clamp clamp_;
  std::vector<float> weightScales_;
  /// Of each run of the latest input.
  std::vector<Encoding> encodings_;
};

class NarrowArithmetic : public ByteArithmetic {
 public:
  NarrowArithmetic(const LinearPlan& plan, const Call& call)
      : ByteArithmetic(plan, call),
        constants_(plan, call),
        zeroPoint_(static_cast<int32_t>(call.input(plan.input).type().zeroPoint() + laneOffset())) {
  }

  void makeLanes(const Value& staged, Value& lanes, int threads) override {
    if (!readsAsStored()) copyToLanes(staged, lanes, threads);
  }

  void compute(const SumBlock& block, Summing sum) const override {
    withSums(block, elementSize(constants_.narrowing.dtype), sum, [&](const IntegerSums& sums) {
      requantize(sums, constants_.from(block.firstChannel, zeroPoint_), constants_.narrowing);
    });
  }

 private:
  Requantization constants_;
  int32_t zeroPoint_;
};

/// Doubles hold the sums of 16-bit products exactly.
class WideArithmetic : public Arithmetic {
 public:
  WideArithmetic(const LinearPlan& plan, const Call& call) : constants_(plan, call) {}

  DType laneType() const override { return DType::Float64; }
  Value weightLanes(const Value& weights) const override { return centredDoubles(weights); }
  void makeLanes(const Value& staged, Value& lanes, int) override {
    lanes = centredDoubles(staged);
  }

  void compute(const SumBlock& block, Summing sum) const override {
    alignas(64) double sums[kBlockRows * kMaxPanelWidth];
    sum({reinterpret_cast<std::byte*>(sums), kBlockOffsets.data()});
    for (size_t r = 0; r < block.outputRows.size(); ++r) {
      auto* results =
          reinterpret_cast<int16_t*>(block.output) + block.outputRows[r] + block.firstColumn;
      for (int64_t c = 0; c < block.columns; ++c)
        results[c] = finish(sums[kBlockOffsets[r] + c], block.firstChannel + c);
    }
  }

 private:
  int16_t finish(double products, int64_t channel) const {
    const int64_t sum = saturate(products + static_cast<double>(constants_.wideBiases[channel]),
                                 {INT64_MIN, INT64_MAX});
    const Multiplier multiplier{constants_.mantissas[channel], constants_.exponents[channel]};
    return static_cast<int16_t>(constants_.narrowing(
        constants_.hasInt32Bias ? rescale(static_cast<int32_t>(sum), multiplier)
                                : rescaleWide(sum, multiplier)));
  }

  Requantization constants_;
};

}  // namespace

bool hasZeroPoints(const TensorType& type) {
  return type.isQuantized() &&
         std::ranges::any_of(type.quantization->zeroPoints, [](int64_t z) { return z != 0; });
}

std::unique_ptr<Arithmetic> arithmeticFor(LinearPath path, const LinearPlan& plan,
                                          const Call& call) {
  if (path == LinearPath::DynamicRange) return std::make_unique<DynamicRangeArithmetic>(plan, call);
  if (path == LinearPath::Narrow) return std::make_unique<NarrowArithmetic>(plan, call);
  if (path == LinearPath::Wide) return std::make_unique<WideArithmetic>(plan, call);
  return std::make_unique<FloatArithmetic>(plan, call);
}

Requantization::Requantization(const LinearPlan& plan, const Call& call)
    : wideBiases(call.has(plan.bias) ? integersOf(call.input(plan.bias))
                                     : Ints(channelCount(call))),
      biases(wideBiases.begin(), wideBiases.end()),
      narrowing(narrowingFor(call.outputType(), clampOf(plan.activation))),
      hasInt32Bias(plan.hasInt32Bias) {
  const TensorType& input = call.input(plan.input).type();
  const TensorType& weights = call.input(plan.weights).type();
  const TensorType& output = call.outputType();
  const bool multipliesInFloat =
      !weights.isPerChannel() && (plan.isMatrix || weights.dtype == DType::Uint8);
  const bool roundsOnce = call.rounding() == Rounding::Single && elementSize(input.dtype) == 1 &&
                          elementSize(output.dtype) == 1;
  for (int64_t channel = 0; channel < channelCount(call); ++channel) {
    const double exact = double{input.scale()} * weights.scale(channel);
    const double product = multipliesInFloat ? static_cast<float>(exact) : exact;
    const Multiplier multiplier =
        Multiplier::of(output.isQuantized() ? product / output.scale() : 1);
    mantissas.push_back(multiplier.mantissa);
    exponents.push_back(multiplier.exponent);
    if (roundsOnce) factors.push_back(static_cast<float>(exact) / output.scale());
  }
}

}  // namespace cs

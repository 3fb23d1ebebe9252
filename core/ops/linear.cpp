#include "core/ops/linear.h"

#include "core/compute/threads.h"
#include "core/ops/float_path.h"
#include "core/ops/linear_arithmetic.h"
#include "core/ops/movement.h"

namespace cs {
namespace {

/// A block of sums stays in the first-level cache until it is finished.
constexpr int64_t kBlockRows = 48;
constexpr int64_t kBlockColumns = 4 * kColumnAlignment;

struct Block {
  size_t product;
  int64_t firstRow;
  int64_t firstColumn;
};

std::vector<Block> blocksOf(const LinearPlan& plan) {
  std::vector<Block> blocks;
  for (size_t i = 0; i < plan.products.size(); ++i) {
    const Product& product = plan.products[i];
    for (int64_t column = 0; column < product.weights.columns; column += kBlockColumns) {
      for (int64_t row = 0; row < std::ssize(product.rows); row += kBlockRows) {
        blocks.push_back({i, row, column});
      }
    }
  }
  return blocks;
}

Value stage(const Value& input, const std::optional<Staging>& staging) {
  if (!staging) return input;
  Value staged = Value::allocate(input.type().withShape(staging->shape));
  if (staged.count() != elementCount(staging->copied)) fillWithZero(staged);
  copyElements(staging->copied, input, staging->from, staged, staging->to);
  return staged;
}

template <class Arithmetic>
class LinearKernel {
 public:
  explicit LinearKernel(LinearPlan plan) : plan_(std::move(plan)), blocks_(blocksOf(plan_)) {}

  void operator()(Call& call) {
    // Weights that an earlier operator decodes are not constants, but arrive as the same bytes.
    const Value& weights = call.input(plan_.weights);
    if (weights.bytes().data() != packedFrom_.data() || !constants_) pack(weights);
    const Bytes bias = call.has(plan_.bias) ? call.input(plan_.bias).bytes() : Bytes();
    if (bias.data() != constantsFrom_.data() || !constants_) constants_.emplace(plan_, call);
    constantsFrom_ = bias;
    const Value staged = stage(call.input(plan_.input), plan_.staging);
    const Arithmetic arithmetic(*constants_, plan_, staged, call);
    parallelFor(std::ssize(blocks_), call.threads(),
                [&](int64_t i) { compute(blocks_[i], arithmetic); });
  }

 private:
  using Lane = typename Arithmetic::Lane;

  void pack(const Value& weights) {
    const Value lanes = Arithmetic::weightLanes(weights);
    std::vector<PackedWeights<Lane>> packed;
    for (const Product& product : plan_.products) {
      if (!plan_.isDepthwise)
        packed.emplace_back(lanes.as<Lane>().data() + product.weightOffset, product.weights);
    }
    packed_ = std::move(packed);
    channelWeights_ = plan_.isDepthwise ? lanes : Value();
    packedFrom_ = weights.bytes();
  }

  void compute(const Block& block, const Arithmetic& arithmetic) const {
    const Product& product = plan_.products[block.product];
    const int64_t rows = std::min(kBlockRows, std::ssize(product.rows) - block.firstRow);
    const int64_t columns = std::min(kBlockColumns, product.weights.columns - block.firstColumn);
    const int64_t stride = (columns + kColumnAlignment - 1) / kColumnAlignment * kColumnAlignment;
    Patches<Lane> patches{arithmetic.inputLanes(),
                          std::span(product.rows).subspan(block.firstRow, rows), product.taps};
    alignas(64) SumOf<Lane> sums[kBlockRows * kBlockColumns];
    if (plan_.isDepthwise) {
      patches.data += block.firstColumn;
      multiplyByChannel(patches, channelWeights_.as<Lane>().data() + block.firstColumn,
                        product.weights.columns, columns, sums, stride);
    } else {
      multiply(patches, packed_[block.product], block.firstColumn, columns, sums, stride);
    }
    for (int64_t r = 0; r < rows; ++r) {
      arithmetic.finish({sums + r * stride, static_cast<size_t>(columns)},
                        {patches.rows[r], product.firstChannel + block.firstColumn,
                         product.outputRows[block.firstRow + r] + block.firstColumn});
    }
  }

  LinearPlan plan_;
  std::vector<Block> blocks_;
  Bytes packedFrom_;
  std::vector<PackedWeights<Lane>> packed_;
  Value channelWeights_;
  Bytes constantsFrom_;
  std::optional<typename Arithmetic::Constants> constants_;
};

bool hasOneScale(const TensorType& type) { return type.isQuantized() && !type.isPerChannel(); }

}  // namespace

Kernel linearKernel(const OpView& op, LinearPlan plan) {
  const TensorType& input = op.input(plan.input);
  const TensorType& weights = op.input(plan.weights);
  const TensorType& output = op.output();
  const bool scalesFitChannels =
      hasOneScale(weights) || (weights.isPerChannel() && weights.channelAxis() == plan.channelAxis);
  const bool hasByteWeights = scalesFitChannels && elementSize(weights.dtype) == 1;
  const auto statedBias = static_cast<DType>(op.node().options.integer("quantized_bias_type"));
  plan.hasInt32Bias = (op.has(plan.bias) ? op.input(plan.bias).dtype : statedBias) == DType::Int32;

  if (input.dtype == DType::Float32 && output.dtype == DType::Float32) {
    if (op.followsTflite() && hasByteWeights && memoryType(weights.dtype) == DType::Int8 &&
        input.count() > 0) {
      return LinearKernel<DynamicRangeArithmetic>(std::move(plan));
    }
    return LinearKernel<FloatArithmetic>(std::move(plan));
  }
  const bool isPlainProduct = input.dtype == DType::Int8 && weights.dtype == DType::Int8 &&
                              output.dtype == DType::Int32 && !input.isQuantized() &&
                              !weights.isQuantized() && !op.has(plan.bias);
  if (isPlainProduct) return LinearKernel<NarrowArithmetic>(std::move(plan));
  if (hasOneScale(input) && (!op.has(plan.bias) || isInteger(op.input(plan.bias).dtype))) {
    const bool hasByteOutput = hasOneScale(output) && elementSize(output.dtype) == 1;
    const bool hasInt16Output = hasOneScale(output) && output.dtype == DType::Int16;
    const bool hasRawOutput = output.dtype == DType::Int32 && !output.isPerChannel();
    if (elementSize(input.dtype) == 1 && hasByteWeights &&
        (hasByteOutput || hasInt16Output || hasRawOutput)) {
      return LinearKernel<NarrowArithmetic>(std::move(plan));
    }
    if (input.dtype == DType::Int16 && scalesFitChannels && elementSize(weights.dtype) <= 2 &&
        hasInt16Output) {
      return LinearKernel<WideArithmetic>(std::move(plan));
    }
  }
  return throughFloat(op, plan.input);
}

TensorType linearResult(const OpView& op, int input, int weights, Shape shape) {
  for (const int index : {input, weights}) {
    if (!isFloat(op.input(index).dtype)) op.withIntegers(index);
  }
  const bool sumsToInt32 = isInteger(op.input(input).dtype) && op.output().dtype == DType::Int32;
  return (sumsToInt32 ? op.output() : op.input(input)).withShape(std::move(shape));
}

}  // namespace cs

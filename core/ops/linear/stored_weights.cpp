#include "core/ops/linear/stored_weights.h"

#include "core/base/division.h"
#include "core/compute/products.h"
#include "core/compute/quantized_vectors.h"
#include "core/compute/stored_products.h"
#include "core/compute/threads.h"
#include "core/ir/convert.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/movement.h"
#include "core/ops/kit/real_operands.h"

namespace cs {
namespace {

std::optional<int> tableOf(const Node& node) {
  if (node.code == Op::EmbeddingLookup) return 1;
  if (node.code != Op::Gather) return std::nullopt;
  const auto options = node.options.as<GatherOptions>();
  return options.axis == 0 && options.batchDims == 0 ? std::optional(0) : std::nullopt;
}

/// Packed panels give the same bits for bytes with a scale for each row. They are faster for short
/// rows, and for many where the processor multiplies bytes.
bool isBetterPacked(const StoredMatrix& weights, int64_t rows) {
  return weights.code == DType::Int8 && weights.blockSize == 0 &&
         (weights.depth() < 256 || (rows > 8 && multipliesBytes()));
}

class StoredProducts {
 public:
  StoredProducts(const OpView& op, Kernel general)
      : general_(std::move(general)),
        options_(op.options<FullyConnectedOptions>()),
        clamp_(clampOf(options_.fusedActivationFunction)) {}

  void operator()(Call& call) {
    const std::shared_ptr<const StoredMatrix> weights = call.input(1).stored();
    if (weights && weights != weights_) {
      weights_ = weights;
      isFit_ = canMultiplyAsStored(*weights) &&
               !isBetterPacked(*weights, call.input().count() / weights->depth());
      codeSums_.clear();
      blockSums_.clear();
    }
    if (!weights || !isFit_) return general_.run(call);
    weights->blockSize > 0 ? multiply(call, true, blockSums_, sumBlocks)
                           : multiply(call, options_.asymmetricQuantizeInputs, codeSums_, sumCodes);
  }

 private:
  /// An input's zero point counts once for each weight. A row of ones, at the first call, finds
  /// the sums of those.
  template <class Sum>
  void multiply(Call& call, bool isAsymmetric, std::vector<Sum>& weightSums, auto sum) const {
    const StoredMatrix& weights = *weights_;
    const int64_t units = weights.rows();
    const int64_t depth = weights.depth();
    const int64_t rows = call.input().count() / depth;
    const bool sumsWeights = isAsymmetric && weightSums.empty();
    std::vector<int8_t> steps((rows + (sumsWeights ? 1 : 0)) * depth, 1);
    std::vector<Encoding> encodings;
    for (int64_t at = 0; at < rows * depth; at += depth) {
      encodings.push_back(quantizeByOwnRange(call.in<float>().subspan(at, depth), isAsymmetric,
                                             reinterpret_cast<std::byte*>(&steps[at])));
    }
    const ArrangedRows arranged(weights, steps);
    const std::vector<float> biases = realsOf(call, 2, units);
    float* const output = call.out<float>().data();
    weightSums.resize(units);
    const Quantization unscaled{.scales = {1}};
    const Quantization& channels = weights.blockSize > 0 ? unscaled : *weights.type->quantization;
    // One row is fastest on long stretches of weights, and many on those that stay in the cache.
    const int64_t inTask = rows == 1 ? 256 : 64;
    parallelFor(wholeUnits(units, inTask), call.threads(), [&](int64_t task) {
      const int64_t first = task * inTask;
      const int64_t count = std::min(inTask, units - first);
      std::vector<Sum> sums(arranged.count * count);
      sum(weights, first, count, arranged, sums.data());
      if (sumsWeights) std::copy_n(&sums[rows * count], count, &weightSums[first]);
      for (int64_t row = 0; row < rows; ++row) {
        const auto [scale, zeroPoint] = encodings[row];
        for (int64_t unit = first; unit < first + count; ++unit) {
          const Sum exact =
              sums[row * count + unit - first] - static_cast<Sum>(zeroPoint) * weightSums[unit];
          output[row * units + unit] =
              clamp_(static_cast<float>(exact) * (scale * channels.scale(unit)) + biases[unit]);
        }
      }
    });
  }

  Kernel general_;
  FullyConnectedOptions options_;
  Clamp clamp_;
  std::shared_ptr<const StoredMatrix> weights_;
  bool isFit_ = false;
  std::vector<int32_t> codeSums_;
  std::vector<float> blockSums_;
};

}  // namespace

bool readsAsStored(const Node& node, size_t operand) {
  return node.code == Op::FullyConnected ? operand == 1
                                         : tableOf(node) == static_cast<int>(operand);
}

Kernel withStoredProducts(const OpView& op, Kernel general) {
  return StoredProducts(op, std::move(general));
}

Kernel withStoredRows(const OpView& op, Kernel general) {
  const std::optional<int> table = tableOf(op.node());
  const bool givesReals = table && op.output().dtype == DType::Float32;
  const auto keepsCodes = [&] {
    return !op.output().isPerChannel() && sameEncoding(op.input(*table), op.output());
  };
  if (!table || !op.isConstant(*table) || !(givesReals || keepsCodes())) return general;
  general.run = [run = std::move(general.run), table = *table, givesReals](Call& call) {
    const std::shared_ptr<const StoredMatrix> rows = call.input(table).stored();
    if (!rows) return run(call);
    std::byte* next = call.output().writableBytes();
    for (const int64_t pick : integersOf(call.input(1 - table))) {
      Value row = rows->expand(checkedIndex(pick, rows->rows(), "indices"), 1);
      if (givesReals) row = dequantize(row);
      next = std::copy_n(row.bytes().data(), row.bytes().size(), next);
    }
  };
  return general;
}

}  // namespace cs

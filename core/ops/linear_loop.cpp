#include "core/ops/linear_loop.h"

#include "core/compute/channel_products.h"
#include "core/compute/products.h"
#include "core/compute/threads.h"
#include "core/ir/convert.h"
#include "core/ops/linear_arithmetic.h"
#include "core/ops/movement.h"

namespace cs {
namespace {

/// Weights up to this size stay in the second-level cache, so a band of rows meets all of them
/// before the next one starts. Larger ones are taken a panel at a time, by a tall band that stays.
constexpr int64_t kCachedWeights = 256 << 10;
constexpr int64_t kTallBand = 256;
/// Fewer multiplications than this are done before another thread has started.
constexpr int64_t kSharedWork = 100'000;

/// Up to kBlockRows rows of one group.
struct Block {
  size_t group;
  int64_t firstRow;
  int64_t rows;
};

/// A band of blocks times some columns.
struct Task {
  size_t product;
  size_t firstBlock;
  size_t endBlock;
  int64_t firstColumn;
  int64_t endColumn;
  /// The taps of all its tiles, which is how often the inner loop passes over a tap's weights.
  int64_t tileTaps;
};

/// The weights of one product, as its loops read them.
struct Factor {
  std::optional<PackedWeights> packed;
  /// For integer sums: of each group, by column.
  std::vector<std::vector<int32_t>> weightSums;
};

Value stage(const Value& input, const std::optional<Staging>& staging, int threads) {
  if (!staging) return input;
  Value staged = Value::allocate(input.type().withShape(staging->shape));
  if (staged.count() != elementCount(staging->copied)) fillWithZero(staged);
  copyElements(staging->copied, input, staging->from, staged, staging->to, threads);
  return staged;
}

class LinearLoop {
 public:
  LinearLoop(LinearPlan plan, LinearPath path) : plan_(std::move(plan)), path_(path) {}

  void operator()(Call& call) {
    // Weights that an earlier operator decodes are not constants, but arrive as the same bytes.
    const Bytes& weights = call.input(plan_.weights).bytes();
    const Bytes bias = call.has(plan_.bias) ? call.input(plan_.bias).bytes() : Bytes();
    if (!arithmetic_ || bias.data() != bias_.data())
      arithmetic_ = arithmeticFor(path_, plan_, call);
    bias_ = bias;
    if (factors_.empty() || weights.data() != weights_.data()) pack(call);

    const Value input = arithmetic_->inputLanes(
        stage(call.input(plan_.input), plan_.staging, call.threads()), call.threads());
    std::byte* output = call.output().writableBytes();
    parallelFor(std::ssize(tasks_), work_ < kSharedWork ? 1 : call.threads(),
                [&](int64_t i) { run(tasks_[i], input, output); });
  }

 private:
  void pack(const Call& call) {
    const Value lanes = arithmetic_->weightLanes(call.input(plan_.weights));
    factors_.clear();
    std::vector<Factor> factors;
    channelWeights_ = plan_.isDepthwise ? lanes : Value();
    for (const Product& product : plan_.products) {
      Factor& factor = factors.emplace_back();
      if (!plan_.isDepthwise) factor.packed.emplace(lanes, product.weights);
      if (!isInteger(lanes.dtype())) continue;
      for (const RowGroup& group : product.groups)
        factor.weightSums.push_back(sumWeights(product, factor, group, lanes.dtype()));
    }
    if (tasks_.empty()) {
      for (size_t i = 0; i < factors.size(); ++i) addTasks(i, lanes.dtype());
    }
    factors_ = std::move(factors);
    weights_ = call.input(plan_.weights).bytes();
  }

  /// By multiplying them with ones.
  std::vector<int32_t> sumWeights(const Product& product, const Factor& factor,
                                  const RowGroup& group, DType weights) const {
    const int64_t columns = product.weights.columns;
    const DType dtype = weights == DType::Int16 && factor.packed ? DType::Int16 : DType::Uint8;
    const int64_t count = (factor.packed ? product.weights.depth : columns) + kPatchOverrun;
    const Value ones = fromIntegers({dtype, {count}}, Ints(count, 1));
    std::vector<Tap> taps = group.taps;
    for (Tap& tap : taps) tap.offset = 0;
    const Patches patches{dtype, ones.bytes().data(), std::span(kBlockOffsets).first(1), taps};
    std::vector<int32_t> sums(columns);
    Lookahead none;
    for (int64_t column = 0; column < columns; column += passWidth(factor)) {
      sum(patches, factor, column, std::min(passWidth(factor), columns - column),
          {reinterpret_cast<std::byte*>(&sums[column]), kBlockOffsets.data()}, none);
    }
    return sums;
  }

  void addTasks(size_t index, DType weights) {
    const Product& product = plan_.products[index];
    const int64_t columns = product.weights.columns;
    const int64_t columnWeights = std::ssize(product.weights.taps) * product.weights.depth;
    int64_t rows = 0;
    for (const RowGroup& group : product.groups) rows += std::ssize(group.rows);
    work_ += rows * columns * columnWeights * (plan_.isDepthwise ? 4 : 1);
    const bool staysCached = columns * columnWeights * elementSize(weights) <= kCachedWeights;
    const bool takesAllColumns = plan_.isDepthwise || (staysCached && rows > kTallBand);
    const int64_t width = takesAllColumns ? columns : panelWidth(weights);

    Task band{index, blocks_.size(), blocks_.size(), 0, 0, 0};
    int64_t bandRows = 0;
    const auto endBand = [&] {
      for (band.firstColumn = 0; band.firstColumn < columns; band.firstColumn += width) {
        band.endColumn = std::min(band.firstColumn + width, columns);
        tasks_.push_back(band);
      }
      band.firstBlock = band.endBlock;
      band.tileTaps = bandRows = 0;
    };
    for (size_t g = 0; g < product.groups.size(); ++g) {
      const RowGroup& group = product.groups[g];
      for (int64_t row = 0; row < std::ssize(group.rows); row += blocks_.back().rows) {
        // A last block of a few rows would be a slow tile, so it takes one from the block before.
        const int64_t left = std::ssize(group.rows) - row;
        const bool leavesFew = left > kBlockRows && left < kBlockRows + kTileRows;
        const int64_t count = leavesFew ? kBlockRows - kTileRows : std::min(kBlockRows, left);
        if (bandRows + count > (takesAllColumns ? kBlockRows : kTallBand)) endBand();
        blocks_.push_back({g, row, count});
        band.endBlock = blocks_.size();
        band.tileTaps += (count + kTileRows - 1) / kTileRows * std::ssize(group.taps);
        bandRows += count;
      }
    }
    if (bandRows > 0) endBand();
  }

  int64_t passWidth(const Factor& factor) const {
    if (factor.packed) return factor.packed->panelWidth();
    return path_ == LinearPath::Float ? channelWeights_.type().dim(-1) : kMaxPanelWidth;
  }

  void sum(Patches patches, const Factor& factor, int64_t column, int64_t columns,
           const Destination& destination, Lookahead& lookahead) const {
    if (factor.packed) return multiply(patches, *factor.packed, column, destination, lookahead);
    patches.data += column * elementSize(patches.dtype);
    const std::byte* weights = channelWeights_.bytes().data();
    multiplyByChannel(patches, weights + column * elementSize(channelWeights_.dtype()),
                      channelWeights_.type().dim(-1), columns, destination);
  }

  /// Reaches the end of the next panel as the task ends this one.
  static Lookahead lookaheadFor(const Task& task, const Factor& factor, int64_t column) {
    if (!factor.packed) return {};
    constexpr int64_t kCacheLine = 64;
    const PackedWeights& weights = *factor.packed;
    const int64_t steps = std::max<int64_t>(task.tileTaps * weights.stepsPerTap(), 1);
    return {reinterpret_cast<uintptr_t>(weights.panel(column)) + weights.panelBytes(),
            std::min(kCacheLine, (weights.panelBytes() + steps - 1) / steps)};
  }

  void run(const Task& task, const Value& input, std::byte* output) const {
    const Product& product = plan_.products[task.product];
    const Factor& factor = factors_[task.product];
    const int64_t width = passWidth(factor);
    const DType dtype = memoryType(input.dtype());
    for (int64_t column = task.firstColumn; column < task.endColumn; column += width) {
      Lookahead lookahead = lookaheadFor(task, factor, column);
      for (size_t i = task.firstBlock; i < task.endBlock; ++i) {
        const auto [index, firstRow, rows] = blocks_[i];
        const RowGroup& group = product.groups[index];
        const SumBlock block{
            .inputRows = std::span(group.rows).subspan(firstRow, rows),
            .outputRows = std::span(group.outputRows).subspan(firstRow, rows),
            .firstChannel = product.firstChannel + column,
            .columns = std::min(width, task.endColumn - column),
            .firstColumn = column,
            .weightSums = factor.weightSums.empty() ? nullptr : &factor.weightSums[index][column],
            .output = output};
        const Patches patches{dtype, input.bytes().data(), block.inputRows, group.taps};
        arithmetic_->compute(block, [&](const Destination& destination) {
          sum(patches, factor, column, block.columns, destination, lookahead);
        });
      }
    }
  }

  LinearPlan plan_;
  LinearPath path_;
  std::vector<Block> blocks_;
  std::vector<Task> tasks_;
  int64_t work_ = 0;
  /// What `arithmetic_` and `factors_` were made from.
  Bytes bias_;
  Bytes weights_;
  std::shared_ptr<Arithmetic> arithmetic_;
  std::vector<Factor> factors_;
  Value channelWeights_;
};

}  // namespace

Kernel linearLoop(LinearPlan plan, LinearPath path) { return LinearLoop(std::move(plan), path); }

}  // namespace cs

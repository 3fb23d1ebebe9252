#include "core/ops/linear/linear_loop.h"

#include "core/compute/channel_products.h"
#include "core/compute/products.h"
#include "core/compute/threads.h"
#include "core/ir/convert.h"
#include "core/ops/evaluation.h"
#include "core/ops/kit/movement.h"
#include "core/ops/linear/linear_arithmetic.h"
#include "core/ops/linear/linear_tasks.h"
#include "core/ops/linear/prepared_weights.h"

namespace cs {
namespace {

/// Fewer multiplications than this are done before another thread has started.
constexpr int64_t kSharedWork = 150'000;

using Factor = PreparedWeights::Factor;

class LinearLoop {
 public:
  LinearLoop(LinearPlan plan, LinearPath path) : plan_(std::move(plan)), path_(path) {}

  void operator()(Call& call) {
    if (bias_.changesIn(plan_, call) || !arithmetic_)
      arithmetic_ = arithmeticFor(path_, plan_, call);
    // Weights that an earlier operator decodes are not constants, but arrive as the same bytes.
    const bool arePrepared = prepared_ && !weightsOwner_.expired() &&
                             call.input(plan_.weights).source().data() == weightsPlace_;
    const bool keepsWeights = arePrepared || takeWeights(call);

    stage(call);
    const Value& staged = plan_.staging ? staged_ : call.input(plan_.input);
    arithmetic_->makeLanes(staged, lanes_, call.threads());
    const Value& input = lanes_ ? lanes_ : staged;
    std::byte* output = call.output().writableBytes();
    if (tasks_.empty()) addTasks(input, call);
    if (threads_ == 1) {
      for (const LinearTask& task : tasks_) run(task, input, output);
    } else {
      parallelFor(std::ssize(tasks_), threads_, [&](int64_t i) { run(tasks_[i], input, output); });
    }
    if (!keepsWeights) prepared_.reset();
    for (Value* room : {&staged_, &lanes_}) {
      if (room->source().size() > kLargestOverwritten) *room = {};
    }
  }

 private:
  void stage(const Call& call) {
    if (!plan_.staging) return;
    const Value& input = call.input(plan_.input);
    const auto& [shape, copied, from, to] = *plan_.staging;
    if (!staged_) {
      staged_ = Value::allocate(input.type().withShape(shape));
      if (staged_.count() != elementCount(copied)) fillWithZero(staged_);
    }
    if (!staging_) staging_.emplace(copied, from, to);
    (*staging_)(elementSize(input.dtype()), input.bytes().data(), staged_.writableBytes(),
                call.threads());
  }

  /// Returns whether they may be kept.
  bool takeWeights(const Call& call) {
    const Value& weights = call.input(plan_.weights);
    prepared_.reset();
    const auto prepare = [&] { return pack(weights, call.threads()); };
    SharedWeights shared = plan_.hasConstantWeights
                               ? shareWeights(weights, arithmetic_->laneType(), plan_, prepare)
                               : SharedWeights{std::make_shared<PreparedWeights>(prepare()), true};
    prepared_ = std::move(shared.weights);
    weightsPlace_ = weights.source().data();
    weightsOwner_ = weights.source().owner();
    smallWeights_ = weights.source().size() <= kLargestOverwritten ? weights.source() : Bytes();
    return shared.isWithinBudget;
  }

  PreparedWeights pack(const Value& weights, int threads) const {
    const Value lanes = arithmetic_->weightLanes(weights);
    PreparedWeights prepared{{}, plan_.isDepthwise ? lanes : Value()};
    for (const Product& product : plan_.products) {
      Factor& factor = prepared.factors.emplace_back();
      if (!plan_.isDepthwise) factor.packed.emplace(lanes, product.weights, threads);
      if (!isInteger(lanes.dtype())) continue;
      for (const RowGroup& group : product.groups)
        factor.weightSums.push_back(sumWeights(product, factor, group, lanes));
    }
    return prepared;
  }

  /// By multiplying them with ones.
  std::vector<int32_t> sumWeights(const Product& product, const Factor& factor,
                                  const RowGroup& group, const Value& lanes) const {
    const DType weights = memoryType(lanes.dtype());
    const int64_t columns = product.weights.columns;
    const DType dtype = factor.packed ? weights : DType::Int8;
    const int64_t one = weights == DType::Int8 ? 1 - kByteOffset : 1;
    const int64_t count = (factor.packed ? product.weights.depth : columns) + kPatchOverrun;
    const Value ones = fromIntegers({dtype, {count}}, Ints(count, one));
    std::vector<Tap> taps = group.taps;
    for (Tap& tap : taps) tap.offset = 0;
    const Patches patches{dtype, ones.bytes().data(), std::span(kBlockOffsets).first(1), taps};
    std::vector<int32_t> sums(columns);
    Lookahead none;
    for (int64_t column = 0; column < columns; column += passWidth(factor, lanes)) {
      sum(patches, factor, lanes, column, std::min(passWidth(factor, lanes), columns - column),
          {reinterpret_cast<std::byte*>(&sums[column]), kBlockOffsets.data()}, none);
    }
    return sums;
  }

  void addTasks(const Value& input, const Call& call) {
    const WeightLayout& layout = plan_.products[0].weights;
    const int64_t work = call.outputType().count() * std::ssize(layout.taps) * layout.depth;
    threads_ = work < kSharedWork ? 1 : call.threads();
    for (size_t i = 0; i < prepared_->factors.size(); ++i) {
      const std::optional<PackedWeights>& packed = prepared_->factors[i].packed;
      std::ranges::move(tasksFor(plan_, i, packed ? &*packed : nullptr, input, threads_),
                        std::back_inserter(tasks_));
    }
  }

  int64_t passWidth(const Factor& factor, const Value& byChannel) const {
    if (factor.packed) return factor.packed->panelWidth();
    return path_ == LinearPath::Float ? byChannel.type().dim(-1) : kMaxPanelWidth;
  }

  static void sum(const Patches& patches, const Factor& factor, const Value& byChannel,
                  int64_t column, int64_t columns, const Destination& destination,
                  Lookahead& lookahead) {
    if (factor.packed)
      return multiply(patches, *factor.packed, column, columns, destination, lookahead);
    const std::byte* data = patches.data + column * elementSize(patches.dtype);
    const std::byte* weights = byChannel.bytes().data();
    multiplyByChannel({patches.dtype, data, patches.rows, patches.taps},
                      weights + column * elementSize(byChannel.dtype()), byChannel.type().dim(-1),
                      columns, destination, lookahead);
  }

  void run(const LinearTask& task, const Value& input, std::byte* output) const {
    const Product& product = plan_.products[task.product];
    const Factor& factor = prepared_->factors[task.product];
    const int64_t width = std::max(task.leastWidth, passWidth(factor, prepared_->byChannel));
    const DType dtype = memoryType(input.dtype());
    Lookahead lookahead = task.lookahead;
    lookahead.address += reinterpret_cast<uintptr_t>(task.fetchesWeights ? factor.packed->panel(0)
                                                                         : input.bytes().data());
    for (int64_t column = task.firstColumn; column < task.endColumn; column += width) {
      for (const auto [index, firstRow, rows] : task.blocks) {
        const RowGroup& group = product.groups[index];
        const SumBlock block{
            .inputRows = std::span(group.rows).subspan(firstRow, rows),
            .outputRows = std::span(group.outputRows).subspan(firstRow, rows),
            .firstChannel = product.firstChannel + column,
            .columns = std::min(width, task.endColumn - column),
            .firstColumn = column,
            .weightSums = factor.weightSums.empty() ? nullptr : &factor.weightSums[index][column],
            .output = output};
        arithmetic_->compute(block, [&](const Destination& destination) {
          sum({dtype, input.bytes().data(), block.inputRows, group.taps}, factor,
              prepared_->byChannel, column, block.columns, destination, lookahead);
        });
      }
    }
  }

  LinearPlan plan_;
  LinearPath path_;
  std::vector<LinearTask> tasks_;
  int threads_ = 1;
  std::optional<StridedCopy> staging_;
  /// Small ones are kept for the next call.
  Value staged_;
  Value lanes_;
  /// What `arithmetic_` and `prepared_` were made from.
  KnownBias bias_;
  const std::byte* weightsPlace_ = nullptr;
  std::weak_ptr<const std::byte> weightsOwner_;
  Bytes smallWeights_;
  std::shared_ptr<Arithmetic> arithmetic_;
  std::shared_ptr<const PreparedWeights> prepared_;
};

}  // namespace

Kernel linearLoop(LinearPlan plan, LinearPath path) { return LinearLoop(std::move(plan), path); }

}  // namespace cs

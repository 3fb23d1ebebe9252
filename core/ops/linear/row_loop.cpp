#include "core/ops/linear/row_loop.h"

#include "core/compute/row_products.h"
#include "core/compute/threads.h"
#include "core/ops/linear/linear_arithmetic.h"

namespace cs {
namespace {

class RowLoop {
 public:
  explicit RowLoop(LinearPlan plan)
      : plan_(std::move(plan)),
        row_(plan_.products[0].weights.depth),
        sums_(plan_.products[0].weights.columns) {}

  void operator()(Call& call) {
    if (bias_.changesIn(plan_, call) || !constants_) constants_.emplace(plan_, call);
    const Product& product = plan_.products[0];
    const RowGroup& group = product.groups[0];
    const Value& input = call.input(plan_.input);
    widen(input.bytes().data() + group.rows[0] + group.taps[0].offset, memoryType(input.dtype()),
          static_cast<int32_t>(input.type().zeroPoint()), row_);
    const WeightLayout& layout = product.weights;
    const auto* weights =
        reinterpret_cast<const int8_t*>(call.input(plan_.weights).source().data()) + layout.offset +
        layout.taps[group.taps[0].index];
    const auto sum = [&](int64_t first, int64_t count) {
      multiplyRow(row_, weights + first * layout.columnStride, layout.columnStride,
                  std::span(sums_).subspan(first, count));
    };
    forEachRange(layout.columns, call.threads(), sum, layout.depth / 16);
    // The zero point is gone from the input, so any sums of weights will do.
    requantize({sums_.data(), 0, layout.columns, sums_.data(), call.output().writableBytes(),
                group.outputRows},
               constants_->from(product.firstChannel, 0), constants_->narrowing);
  }

 private:
  LinearPlan plan_;
  KnownBias bias_;
  std::optional<Requantization> constants_;
  std::vector<int16_t> row_;
  std::vector<int32_t> sums_;
};

}  // namespace

bool suitsRowLoop(const LinearPlan& plan, const TensorType& weights) {
  if (multipliesBytes() || plan.isDepthwise || plan.staging || plan.products.size() != 1)
    return false;
  const auto& [groups, layout, firstChannel] = plan.products[0];
  return groups.size() == 1 && groups[0].rows.size() == 1 && groups[0].taps.size() == 1 &&
         layout.depthStride == 1 && layout.depth >= kShortestRow && weights.dtype == DType::Int8 &&
         !hasZeroPoints(weights);
}

Kernel rowLoop(LinearPlan plan) { return RowLoop(std::move(plan)); }

}  // namespace cs

// Operators that fold runs of their data into places that indices choose.

#include <cfloat>

#include "core/base/overflow.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

struct Sum {
  static constexpr int kStart = 0;
  float operator()(float a, float b) const { return a + b; }
  int64_t operator()(int64_t a, int64_t b) const { return kWrappingSum(a, b); }
};

struct Product {
  static constexpr int kStart = 1;
  float operator()(float a, float b) const { return a * b; }
  int64_t operator()(int64_t a, int64_t b) const { return kWrappingProduct(a, b); }
};

struct Maximum {
  static constexpr float kStart = -FLT_MAX;
  auto operator()(auto a, auto b) const { return std::max(a, b); }
};

struct Minimum {
  static constexpr float kStart = FLT_MAX;
  auto operator()(auto a, auto b) const { return std::min(a, b); }
};

/// `places` gives the offset in the result for each run of operand `data`; negative ones are
/// dropped.
template <class Fold>
Kernel foldInto(const OpView& op, int data, const std::function<Ints(const Call&)>& places) {
  const DType dtype = op.input(data).dtype;
  // TFLite folds the stored values of a quantized operand.
  const bool isPlain = dtype == DType::Bool ||
                       (isInteger(dtype) && (op.followsTflite() || !op.input(data).isQuantized()));
  if (dtype != DType::Float32 && !isPlain) return throughFloat(op, data);
  return [=](Call& call) {
    const Ints offsets = places(call);
    const auto fold = [&](const auto& values, auto start) {
      std::vector totals(call.outputType().count(), start);
      const size_t length = values.size() / std::max<size_t>(offsets.size(), 1);
      for (size_t run = 0; run < offsets.size(); ++run) {
        for (size_t k = 0; k < length && offsets[run] >= 0; ++k) {
          totals[offsets[run] + k] = Fold()(totals[offsets[run] + k], values[run * length + k]);
        }
      }
      return totals;
    };
    if (isPlain) {
      const int64_t start =
          saturate(Fold::kStart, dtype == DType::Bool ? IntegerRange{0, 1} : rangeOf(dtype));
      call.setOutput(0, fromIntegers(call.outputType(), fold(integersOf(call.input(data)), start)));
    } else {
      call.setOutput(
          0, Value::of(call.outputType().shape, fold(call.in<float>(data), float{Fold::kStart})));
    }
  };
}

Types segmented(const OpView& op, int64_t segments) {
  const TensorType& ids = op.withIntegers(1);
  const TensorType& data = op.withRankAtLeast(0, ids.rank());
  op.withShape(1, subShape(data.shape, 0, ids.rank()));
  return {data.withShape(joinShapes({segments}, subShape(data.shape, ids.rank(), data.rank())))};
}

Types inferSorted(const OpView& op) {
  const Ints ids = op.integers(1);
  op.check(std::ranges::is_sorted(ids) && (ids.empty() || ids[0] >= 0), 1,
           "must ascend from 0 or more");
  return segmented(op, ids.empty() ? 0 : ids.back() + 1);
}

Types inferUnsorted(const OpView& op) { return segmented(op, op.integer(2)); }

template <class Fold>
Kernel prepareSegments(const OpView& op) {
  return foldInto<Fold>(op, 0, [result = splitAt(op.output().shape, 0)](const Call& call) {
    Ints ids = integersOf(call.input(1));
    for (int64_t& id : ids)
      id = id < 0 ? -1 : checkedIndex(id, result.size, "segment_ids") * result.inner;
    return ids;
  });
}

Types inferScatterNd(const OpView& op) {
  op.withIntegers(0);
  const TensorType& indices = op.withRankAtLeast(0, 1);
  const Shape shape = op.shapeOperand(2);
  op.check(indices.dim(-1) <= std::ssize(shape), 0, "have {} coordinates for rank {}",
           indices.dim(-1), shape.size());
  op.withShape(1, joinShapes(subShape(indices.shape, 0, indices.rank() - 1),
                             subShape(shape, indices.dim(-1), std::ssize(shape))));
  return {op.input(1).withShape(shape)};
}

Kernel prepareScatterNd(const OpView& op) {
  return foldInto<Sum>(op, 1, [](const Call& call) {
    return offsetsOfCoordinates(call.input(), call.input().type().dim(-1), call.outputType().shape);
  });
}

template <class Fold>
constexpr OpDef unsorted(Op code) {
  return {.code = code,
          .category = Category::Reduction,
          .inputs = "data #segment_ids #num_segments",
          .infer = inferUnsorted,
          .prepare = prepareSegments<Fold>};
}

constexpr OpDef kOperators[] = {
    {.code = Op::SegmentSum,
     .category = Category::Reduction,
     .inputs = "data #segment_ids",
     .infer = inferSorted,
     .prepare = prepareSegments<Sum>},
    unsorted<Sum>(Op::UnsortedSegmentSum),
    unsorted<Product>(Op::UnsortedSegmentProd),
    unsorted<Maximum>(Op::UnsortedSegmentMax),
    unsorted<Minimum>(Op::UnsortedSegmentMin),
    {.code = Op::ScatterNd,
     .category = Category::Indexing,
     .inputs = "#indices updates #shape",
     .infer = inferScatterNd,
     .prepare = prepareScatterNd},
};

}  // namespace

Family segments() { return kOperators; }

}  // namespace cs::ops

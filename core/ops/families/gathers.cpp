#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

struct GatherAxes {
  explicit GatherAxes(const OpView& op) {
    const auto options = op.options<GatherOptions>();
    const TensorType& indices = op.withIntegers(1);
    axis = op.axis(options.axis, op.input().rank());
    batchAxes = options.batchDims < 0 ? options.batchDims + indices.rank() : options.batchDims;
    require(batchAxes >= 0 && batchAxes <= std::min(axis, indices.rank()),
            "batch_dims {} does not fit axis {} and indices of rank {}", options.batchDims, axis,
            indices.rank());
    op.check(subShape(indices.shape, 0, batchAxes) == subShape(op.input().shape, 0, batchAxes), 1,
             "differ from params in the batch dimensions");
  }

  int64_t axis;
  int64_t batchAxes;
};

Types inferGather(const OpView& op) {
  const GatherAxes g(op);
  const TensorType& params = op.input();
  const Shape picked = subShape(op.input(1).shape, g.batchAxes, op.input(1).rank());
  return {params.withShape(joinShapes(joinShapes(subShape(params.shape, 0, g.axis), picked),
                                      subShape(params.shape, g.axis + 1, params.rank())))};
}

Kernel gatherKernel(int params, int indices, AxisSplit split, int64_t batches) {
  return [=](Call& call) {
    const Ints picks = integersOf(call.input(indices));
    const int64_t perBatch = std::ssize(picks) / batches;
    Ints offsets(split.outer * perBatch);
    const auto [outers, size, inner] = split;
    for (int64_t outer = 0, *next = offsets.data(); outer < outers; ++outer) {
      const int64_t batch = outer / (outers / batches);
      for (const int64_t pick : std::span(picks).subspan(batch * perBatch, perBatch))
        *next++ = (outer * size + checkedIndex(pick, size, "indices")) * inner;
    }
    gatherRuns(call.input(params), offsets, split.inner, call.output());
  };
}

Kernel prepareGather(const OpView& op) {
  const GatherAxes g(op);
  return gatherKernel(0, 1, splitAt(op.input().shape, g.axis),
                      elementCount(op.input().shape, 0, g.batchAxes));
}

Types inferGatherNd(const OpView& op) {
  const TensorType& params = op.input();
  op.withIntegers(1);
  const TensorType& indices = op.withRankAtLeast(1, 1);
  op.check(indices.dim(-1) <= params.rank(), 1, "have {} coordinates for params of rank {}",
           indices.dim(-1), params.rank());
  return {params.withShape(joinShapes(subShape(indices.shape, 0, indices.rank() - 1),
                                      subShape(params.shape, indices.dim(-1), params.rank())))};
}

Kernel prepareGatherNd(const OpView& op) {
  const int64_t length = elementCount(op.input().shape, op.input(1).dim(-1), op.input().rank());
  return [length](Call& call) {
    gatherRuns(
        call.input(),
        offsetsOfCoordinates(call.input(1), call.input(1).type().dim(-1), call.input().shape()),
        length, call.output());
  };
}

/// One row of `table` for each of `count` keys.
TensorType rowsOf(const TensorType& table, int64_t count) {
  return table.withShape(joinShapes({count}, subShape(table.shape, 1, table.rank())));
}

Types inferEmbeddingLookup(const OpView& op) {
  op.withIntegers(0);
  TensorType result = rowsOf(op.withRankAtLeast(1, 1), op.withRank(0, 1).dim(0));
  if (result.isQuantized() && isFloat(op.output().dtype)) result.dtype = DType::Float32;
  return {result};
}

Types inferHashtableLookup(const OpView& op) {
  op.withIntegers(0);
  op.withIntegers(1);
  op.checkCount(1, op.withRankAtLeast(2, 1).dim(0));
  const int64_t count = op.withRank(0, 1).dim(0);
  return {rowsOf(op.input(2), count), {DType::Uint8, {count}}};
}

Kernel prepareHashtableLookup(const OpView& op) {
  return [length = splitAt(op.input(2).shape, 0).inner](Call& call) {
    const Ints keys = integersOf(call.input(1));
    Ints offsets = integersOf(call.input(0));
    uint8_t* hit = call.out<uint8_t>(1).data();
    for (int64_t& wanted : offsets) {
      const auto found = std::lower_bound(keys.begin(), keys.end(), wanted);
      wanted = found != keys.end() && *found == wanted ? (found - keys.begin()) * length : -1;
      *hit++ = wanted >= 0 ? 1 : 0;
    }
    fillWithStoredZero(call.output());
    gatherRuns(call.input(2), offsets, length, call.output());
  };
}

Types inferSparseLookup(const OpView& op) {
  const int64_t count = op.withIntegers(0).count();
  const Shape bags = op.shapeOperand(2);
  op.check(!bags.empty(), 2, "is empty");
  op.withIntegers(1);
  op.withShape(1, {count, std::ssize(bags)});
  op.checkCount(3, count);
  const TensorType& table = op.withRankAtLeast(4, 2);
  return {{DType::Float32, joinShapes(subShape(bags, 0, std::ssize(bags) - 1),
                                      subShape(table.shape, 1, table.rank()))}};
}

/// A weighted sum of table rows for each bag.
Kernel prepareSparseLookup(const OpView& op) {
  if (op.input(4).dtype != DType::Float32) return throughFloat(op, 4);
  return [bags = op.shapeOperand(2), table = splitAt(op.input(4).shape, 0),
          combiner = op.options<EmbeddingLookupSparseOptions>().combiner](Call& call) {
    const std::span<float> out = call.out<float>();
    std::ranges::fill(out, 0);
    std::vector<float> norms(out.size() / table.inner);
    const Ints ids = integersOf(call.input(0));
    const Ints places = offsetsOfCoordinates(call.input(1), std::ssize(bags), bags);
    for (size_t i = 0; i < ids.size(); ++i) {
      const int64_t bag = places[i] / bags.back();
      const float weight = call.in<float>(3)[i];
      const float* row = &call.in<float>(4)[checkedIndex(ids[i], table.size, "ids") * table.inner];
      for (int64_t k = 0; k < table.inner; ++k) out[bag * table.inner + k] += row[k] * weight;
      norms[bag] += combiner == CombinerType::Sqrtn ? weight * weight : weight;
    }
    for (size_t i = 0; i < out.size() && combiner != CombinerType::Sum; ++i) {
      const float norm = norms[i / table.inner];
      if (norm != 0) out[i] /= combiner == CombinerType::Sqrtn ? std::sqrt(norm) : norm;
    }
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::Gather,
     .category = Category::Indexing,
     .inputs = "params #indices",
     .traits = Trait::MovesData,
     .infer = inferGather,
     .prepare = prepareGather},
    {.code = Op::GatherNd,
     .category = Category::Indexing,
     .inputs = "params #indices",
     .traits = Trait::MovesData,
     .infer = inferGatherNd,
     .prepare = prepareGatherNd},
    {.code = Op::EmbeddingLookup,
     .category = Category::Indexing,
     .inputs = "#indices *table",
     .traits = Trait::MovesData,
     .infer = inferEmbeddingLookup,
     .prepare =
         [](const OpView& op) { return gatherKernel(1, 0, splitAt(op.input(1).shape, 0), 1); }},
    {.code = Op::HashtableLookup,
     .category = Category::Indexing,
     .inputs = "#lookups keys values",
     .outputs = "output hits",
     .infer = inferHashtableLookup,
     .prepare = prepareHashtableLookup},
    {.code = Op::EmbeddingLookupSparse,
     .category = Category::Indexing,
     .inputs = "#ids #indices #dense_shape *weights *table",
     .infer = inferSparseLookup,
     .prepare = prepareSparseLookup},
};

}  // namespace

Family gathers() { return kOperators; }

}  // namespace cs::ops

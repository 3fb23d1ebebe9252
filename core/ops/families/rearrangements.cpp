#include "core/ops/kit/broadcast.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

/// Reads the input as if it had shape `seenAs`, with the axes in `order`.
Rearrangement permutation(const Shape& seenAs, const Ints& order, Shape result) {
  return {std::move(result), permuted(seenAs, order), {0, permuted(stridesOf(seenAs), order)}};
}

Rearrangement transpose(const OpView& op) {
  const TensorType& input = op.input();
  op.checkCount(1, input.rank());
  Ints order = op.integers(1);
  for (int64_t& axis : order) axis = op.axis(axis, input.rank());
  for (const int64_t axis : order)
    op.check(std::ranges::count(order, axis) == 1, 1, "lists axis {} twice", axis);
  return permutation(input.shape, order, permuted(input.shape, order));
}

Rearrangement reverse(const OpView& op) {
  const Shape& shape = op.input().shape;
  View source{0, stridesOf(shape)};
  for (const int64_t listed : op.integers(1)) {
    const int64_t axis = op.axis(listed, op.input().rank());
    source.offset += (shape[axis] - 1) * source.strides[axis];
    source.strides[axis] *= -1;
  }
  return {shape, shape, source};
}

Rearrangement tile(const OpView& op) {
  const TensorType& input = op.input();
  op.checkCount(1, input.rank());
  const Ints multiples = op.shapeOperand(1);
  const Ints strides = stridesOf(input.shape);
  Rearrangement plan;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    plan.result.push_back(multiples[axis] * input.dim(axis));
    plan.walked.insert(plan.walked.end(), {multiples[axis], input.dim(axis)});
    plan.source.strides.insert(plan.source.strides.end(), {0, strides[axis]});
  }
  return plan;
}

Rearrangement broadcastTo(const OpView& op) {
  const Shape shape = op.shapeOperand(1);
  if (broadcastShapes(op.input().shape, shape) != shape) {
    op.reject(0, fmt::format("of shape {} does not broadcast to {}", formatShape(op.input().shape),
                             formatShape(shape)));
  }
  return {shape, shape, {0, broadcastStrides(op.input().shape, shape)}};
}

Rearrangement spaceToDepth(const OpView& op) {
  const Shape& in = op.withRank(0, 4).shape;
  const int64_t block = op.options<SpaceToDepthOptions>().blockSize;
  op.check(
      block > 0 && block <= in[1] && in[1] % block == 0 && block <= in[2] && in[2] % block == 0, 0,
      "of {} by {} is not whole blocks of {}", in[1], in[2], block);
  return permutation({in[0], in[1] / block, block, in[2] / block, block, in[3]}, {0, 1, 3, 2, 4, 5},
                     {in[0], in[1] / block, in[2] / block, in[3] * block * block});
}

Rearrangement depthToSpace(const OpView& op) {
  const Shape& in = op.withRank(0, 4).shape;
  const int64_t block = op.options<DepthToSpaceOptions>().blockSize;
  op.check(block > 0 && in[3] > 0 && in[3] % (block * block) == 0, 0,
           "has {} channels, which are not whole blocks of {} by {}", in[3], block, block);
  const int64_t depth = in[3] / (block * block);
  return permutation({in[0], in[1], in[2], block, block, depth}, {0, 1, 3, 2, 4, 5},
                     {in[0], in[1] * block, in[2] * block, depth});
}

Types inferReverseSequence(const OpView& op) {
  const auto options = op.options<ReverseSequenceOptions>();
  const int64_t batchAxis = op.axis(options.batchDim, op.input().rank());
  require(op.axis(options.seqDim, op.input().rank()) != batchAxis,
          "seq_dim and batch_dim are the same axis");
  op.withIntegers(1);
  op.checkCount(1, op.input().dim(batchAxis));
  return sameAsInput(op);
}

Kernel prepareReverseSequence(const OpView& op) {
  const int64_t batchAxis =
      op.axis(op.options<ReverseSequenceOptions>().batchDim, op.input().rank());
  const int64_t timeAxis = op.axis(op.options<ReverseSequenceOptions>().seqDim, op.input().rank());
  return [=](Call& call) {
    const Shape& shape = call.input().shape();
    const Ints strides = stridesOf(shape);
    copyRun(call.input(), 0, call.output(), 0, call.input().count());
    View to{0, strides};
    for (const int64_t length : integersOf(call.input(1))) {
      Shape part = shape;
      part[batchAxis] = 1;
      part[timeAxis] = checkedIndex(length, shape[timeAxis] + 1, "seq_lengths");
      View from{to.offset + (length - 1) * strides[timeAxis], strides};
      from.strides[timeAxis] *= -1;
      copyElements(part, call.input(), from, call.output(), to);
      to.offset += strides[batchAxis];
    }
  };
}

constexpr OpDef kOperators[] = {
    withTraits(rearranging<transpose>(Op::Transpose, "input #perm"), Trait::Adapts),
    rearranging<reverse>(Op::ReverseV2, "input #axes"),
    rearranging<tile>(Op::Tile, "input #multiples"),
    rearranging<broadcastTo>(Op::BroadcastTo, "input #shape"),
    rearranging<broadcastTo>(Op::Custom, "input #shape", "BroadcastTo"),
    rearranging<spaceToDepth>(Op::SpaceToDepth, "input"),
    rearranging<depthToSpace>(Op::DepthToSpace, "input"),
    {.code = Op::ReverseSequence,
     .category = Category::Shape,
     .inputs = "input #seq_lengths",
     .traits = Trait::MovesData,
     .infer = inferReverseSequence,
     .prepare = prepareReverseSequence},
};

}  // namespace

Family rearrangements() { return kOperators; }

}  // namespace cs::ops

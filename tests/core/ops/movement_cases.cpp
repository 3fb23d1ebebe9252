// Expected values are worked out from each operator's definition.

#include "tests/core/ops/operator_case.h"

namespace cs::test {
namespace {

using enum Op;

OperatorCases shapes() {
  const Value m = ramp({2, 3});
  const Value image = ramp({1, 2, 2, 1});
  const Value none = ints({2, 2}, {0, 0, 0, 0});
  return {
      {Op::Shape, {m}, {list({2, 3})}},
      {Rank, {m}, {whole(2)}},
      {BroadcastArgs, {list({2, 1}), list({3})}, {list({2, 3})}},
      {Fill, {list({2}), strings({}, {"a"})}, {strings({2}, {"a", "a"})}},
      {ZerosLike, {vec({1, 2})}, {vec({0, 0})}},
      {Range, {whole(5), whole(0), whole(-2)}, {list({5, 3, 1})}},
      {Range, {real(0), real(1), real(0.5)}, {vec({0, 0.5})}},
      {Reshape, {m, list({-1, 2})}, {ramp({3, 2})}},
      {{Reshape, ReshapeOptions{{6}}}, {m}, {ramp({6})}},
      {Reshape, {int8s({2}, 1), list({1})}, {int8s({2}, 0.5)}},
      {Reshape, {int8s({2}, 1), list({1})}, {int8s({4}, 0.5)}, Format::Circle},
      {Squeeze, {image}, {ramp({2, 2})}},
      {ExpandDims, {m, whole(-1)}, {ramp({2, 3, 1})}},
      {Transpose, {m, list({1, 0})}, {floats({3, 2}, {0, 3, 1, 4, 2, 5})}},
      {ReverseV2, {m, list({-1})}, {floats({2, 3}, {2, 1, 0, 5, 4, 3})}},
      {{ReverseSequence, ReverseSequenceOptions{1, 0}},
       {m, list({2, 3})},
       {floats({2, 3}, {1, 0, 2, 5, 4, 3})}},
      {Tile, {ramp({2, 1}), list({2, 2})}, {floats({4, 2}, {0, 0, 1, 1, 0, 0, 1, 1})}},
      {BroadcastTo, {ramp({2, 1}), list({2, 2})}, {floats({2, 2}, {0, 0, 1, 1})}},
      {"BroadcastTo", {ramp({2}), list({2, 2})}, {floats({2, 2}, {0, 1, 0, 1})}},
      {{SpaceToDepth, SpaceToDepthOptions{2}},
       {ramp({1, 2, 4, 1})},
       {floats({1, 1, 2, 4}, {0, 1, 4, 5, 2, 3, 6, 7})}},
      {{DepthToSpace, DepthToSpaceOptions{2}},
       {ramp({1, 1, 2, 4})},
       {floats({1, 2, 4, 1}, {0, 1, 4, 5, 2, 3, 6, 7})}},
      {SpaceToBatchNd,
       {floats({1, 3, 1}, {1, 2, 3}), list({2}), ints({1, 2}, {1, 0})},
       {floats({2, 2, 1}, {0, 2, 1, 3})}},
      {BatchToSpaceNd, {ramp({4, 1, 1, 1}), list({2, 2}), none}, {image}},
      {BatchToSpaceNd,
       {ramp({2, 2, 1}), list({2}), ints({1, 2}, {1, 0})},
       {floats({1, 3, 1}, {2, 1, 3})}},
      {Pad, {int8s({5}, 1, -3), ints({1, 2}, {1, 2})}, {int8s({-3, 5, -3, -3}, 1, -3)}},
      {Padv2, {vec({5}), ints({1, 2}, {1, 0}), real(9)}, {vec({9, 5})}},
      {MirrorPad, {ramp({3}), ints({1, 2}, {2, 1})}, {vec({2, 1, 0, 1, 2, 1})}},
      {{MirrorPad, MirrorPadOptions{MirrorPadMode::Symmetric}},
       {ramp({2, 2}), ints({2, 2}, {1, 0, 0, 1})},
       {floats({3, 3}, {0, 1, 1, 0, 1, 1, 2, 3, 3})}},
      {Dilate, {vec({1, 2}), list({3}), real(9)}, {vec({1, 9, 9, 2})}},
      {Slice, {m, list({1, 1}), list({1, -1})}, {floats({1, 2}, {4, 5})}},
      {{StridedSlice, StridedSliceOptions{.endMask = 2, .shrinkAxisMask = 1}},
       {m, list({-1, 2}), list({0, 0}), list({1, -2})},
       {vec({5, 3})}},
      {{StridedSlice, StridedSliceOptions{.ellipsisMask = 1, .newAxisMask = 2}},
       {m, list({0, 0, 1}), list({0, 0, 2}), list({1, 1, 1})},
       {floats({2, 1, 1}, {1, 4})}},
  };
}

OperatorCases joins() {
  const Value m = ramp({2, 2});
  return {
      {{Concatenation, ConcatenationOptions{-1}},
       {m, floats({2, 1}, {8, 9})},
       {floats({2, 3}, {0, 1, 8, 2, 3, 9})}},
      {Concatenation, {uint8s({4}, 1), uint8s({4}, 0.5, 2)}, {uint8s({9, 3}, 0.5, 1)}},
      {{Pack, PackOptions{2, 1}}, {vec({0, 2}), vec({1, 3})}, {m}},
      {{Unpack, UnpackOptions{2, 1}}, {m}, {vec({0, 2}), vec({1, 3})}},
      {Split, {whole(1), m}, {floats({2, 1}, {0, 2}), floats({2, 1}, {1, 3})}},
      {SplitV, {ramp({3}), list({-1, 1}), whole(0)}, {vec({0, 1}), vec({2})}},
      {"SplitV", {ramp({3}), longs({1, 2}), whole(0)}, {vec({0}), vec({1, 2})}},
  };
}

OperatorCases indexing() {
  const Value m = ramp({3, 2});
  const Value square = floats({2, 2}, {1, 2, 3, 4});
  return {
      {Gather, {m, list({2, 0})}, {floats({2, 2}, {4, 5, 0, 1})}},
      {{Gather, GatherOptions{1, 1}}, {m, list({1, 0, 1})}, {vec({1, 2, 5})}},
      {Gather, {strings({2}, {"a", "bc"}), whole(1)}, {strings({}, {"bc"})}},
      {GatherNd, {m, ints({2, 2}, {2, 1, 1, 0})}, {vec({5, 2})}},
      {EmbeddingLookup, {list({1}), m}, {floats({1, 2}, {2, 3})}},
      {EmbeddingLookup,
       {list({1}), perChannel(DType::Int8, {2, 1}, {1, 2}, {1, 3}, 0)},
       {floats({1, 1}, {6})}},
      {{EmbeddingLookupSparse, EmbeddingLookupSparseOptions{CombinerType::Mean}},
       {list({0, 2}), ints({2, 2}, {1, 0, 1, 1}), list({2, 2}), vec({1, 3}), m},
       {floats({2, 2}, {0, 0, 3, 4})}},
      {HashtableLookup,
       {list({7, 5}), list({3, 7}), vec({1, 2})},
       {vec({2, 0}), stored(DType::Uint8, {1, 0})}},
      {SparseToDense, {list({2, 0}), list({3}), vec({5, 6}), real(9)}, {vec({6, 9, 5})}},
      {ScatterNd, {ints({3, 1}, {2, 0, 2}), vec({1, 2, 3}), list({3})}, {vec({2, 0, 4})}},
      {DynamicUpdateSlice, {ramp({3}), vec({8, 9}), list({5})}, {vec({0, 8, 9})}},
      {{OneHot, OneHotOptions{-1}},
       {list({1, -1}), whole(2), real(5), real(1)},
       {floats({2, 2}, {1, 5, 1, 1})}},
      {MatrixDiag, {vec({1, 2})}, {floats({2, 2}, {1, 0, 0, 2})}},
      {MatrixSetDiag, {square, vec({8, 9})}, {floats({2, 2}, {8, 2, 3, 9})}},
      {"MatrixBandPart", {square, whole(-1), whole(0)}, {floats({2, 2}, {1, 0, 3, 4})}},
      {TopkV2, {vec({1, 5, 3, 5}), whole(3)}, {vec({5, 5, 3}), list({1, 3, 2})}},
      {TopkV2, {longs({INT64_MAX - 1, INT64_MAX}), whole(1)}, {longs({INT64_MAX}), list({1})}},
      {Unique, {list({7, 3, 7})}, {list({7, 3}), list({0, 1, 0})}},
      {Where, {bools({2, 2}, {0, 1, 1, 0})}, {longs({0, 1, 1, 0}).reshaped({2, 2})}},
      {{Bucketize, BucketizeOptions{{0, 10}}}, {vec({-1, 0, 11})}, {list({0, 1, 2})}},
  };
}

OperatorCases reductions() {
  const Value m = floats({2, 2}, {1, 4, 3, 2});
  const Value truths = bools({2, 2}, {1, 1, 0, 1});
  const Value last = list({-1});
  const std::vector<Value> segments{vec({2, 3, 5, 7}), list({1, 0, 1, -1}), whole(2)};
  return {
      {Sum, {m, list({0, 1, 0})}, {real(10)}},
      {Sum, {int8s({3, 4, 5}, 1, 1), last}, {int8s({13}, 0.5, -5).reshaped({})}},
      {Sum, {uint8s({3, 4, 5}, 1, 1), last}, {uint8s({23}, 0.5, 5).reshaped({})}},
      {{Mean, ReducerOptions{true}}, {m, list({0})}, {floats({1, 2}, {2, 3})}},
      {Mean, {int8s({3, 4, 5}, 1, 1), last}, {int8s({12}, 0.25).reshaped({})}},
      {ReduceProd, {m, last}, {vec({4, 6})}},
      {ReduceProd, {int8s({6, 8}, 1), last}, {int8s({12}, 4).reshaped({})}},
      {ReduceMax, {m, last}, {vec({4, 3})}},
      {ReduceMin, {list({4, -2}), last}, {whole(-2)}},
      {ReduceAny, {truths, last}, {flags({1, 1})}},
      {ReduceAll, {truths, last}, {flags({1, 0})}},
      {{"All", R"({"keep_dims": true})"}, {truths, last}, {bools({2, 1}, {1, 0})}},
      {Cumsum, {m, whole(0)}, {floats({2, 2}, {1, 4, 4, 6})}},
      {{Cumsum, CumsumOptions{true, true}}, {list({1, 2, 3}), whole(0)}, {list({5, 3, 0})}},
      {ArgMax, {floats({2, 2}, {1, 4, 3, 3}), last}, {longs({1, 0})}},
      {ArgMax, {longs({INT64_MAX - 1, INT64_MAX}), last}, {whole(1)}},
      {ArgMin, {m, whole(0)}, {list({0, 1})}},
      {SegmentSum, {vec({2, 3, 5}), list({0, 0, 2})}, {vec({5, 0, 5})}},
      {UnsortedSegmentSum, segments, {vec({3, 7})}},
      {UnsortedSegmentProd, segments, {vec({3, 10})}},
      {UnsortedSegmentMax, segments, {vec({3, 5})}},
      {UnsortedSegmentMin, segments, {vec({3, 2})}},
  };
}

}  // namespace

OperatorCases movementCases() { return joined({shapes(), joins(), indexing(), reductions()}); }

}  // namespace cs::test

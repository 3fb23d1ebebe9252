// The versions of each operator that TFLite registers, and what each was introduced for.

#include <algorithm>

#include "core/ir/options.gen.h"
#include "core/targets/tflite.h"
#include "core/targets/tflite_tables.h"

namespace cs::tflite {
namespace {

using namespace types;
using Use = const OperatorUse&;

/// A version, and the uses that need it.
struct Need {
  int8_t version = 0;
  /// Of the row's operand.
  TypeSet types = kAny;
  bool (*holds)(Use) = nullptr;
};

struct VersionRow {
  Op code;
  VersionRange range;
  /// The first that applies counts, and otherwise the oldest version.
  std::array<Need, 12> needs{};
  int8_t operand = 0;
};

bool isSet(Use use, std::string_view option) { return use.node.options.integer(option) != 0; }
bool statesBiasType(Use use) { return isSet(use, "quantized_bias_type"); }
bool hasInt4Weights(Use use) { return use.inputIs(1, kQ4); }
bool hasInt8Weights(Use use) { return use.inputIs(1, kInt8); }
bool hasWeightsByChannel(Use use) { return hasInt8Weights(use) && use.input(1).isPerChannel(); }
bool isAsymmetric(Use use) { return isSet(use, "asymmetric_quantize_inputs"); }
bool isAsymmetricHybrid(Use use) { return hasInt8Weights(use) && isAsymmetric(use); }
bool hasInt8Gates(Use use) { return use.inputIs(2, kInt8); }
bool isAsymmetricLstm(Use use) { return hasInt8Gates(use) && isAsymmetric(use); }
bool isAboveRank4(Use use) { return use.inputShape().size() > 4; }
bool isNotRank4(Use use) { return use.inputShape().size() != 4; }
bool broadcastsAboveRank4(Use use) { return use.rank() > 4 && use.broadcasts(); }
bool rescalesInt16(Use use) { return use.node.options.table() && !isSet(use, "pot_scale_int16"); }
bool hasInt16Indices(Use use) { return use.inputIs(1, kInt16); }

bool isGrouped(Use use) {
  const Shape& input = use.inputShape(0);
  const Shape& filter = use.inputShape(1);
  return input.size() == 4 && filter.size() == 4 && input[3] > filter[3];
}

bool isDilated(Use use) {
  const auto options = use.node.options.as<DepthwiseConv2DOptions>();
  return options.dilationHFactor != 1 || options.dilationWFactor != 1;
}

bool enlargesProduct(Use use) {
  return use.input(0).scale() * use.input(1).scale() / use.output().scale() >= 1;
}

template <TypeSet kTypes>
bool castsFromOrTo(Use use) {
  return use.inputIs(0, kTypes) || use.outputIs(0, kTypes);
}

/// The usual history: int8 came with version 2, and int16, if at all, with 3.
constexpr VersionRow usual(Op code, int8_t newest) {
  return {code, {1, newest}, {{{3, kInt16}, {2, kInt8}}}};
}

constexpr VersionRow withoutReference(Op code) { return {code, {1, 1, 0}}; }

constexpr VersionRow hybrid(Op code) {
  return {code, {1, 3}, {{{3, kF32, isAsymmetricHybrid}, {2, kF32, hasInt8Weights}}}};
}

constexpr VersionRow kRows[] = {
    {Op::Conv2D,
     {1, 8},
     {{{8, kInt16, statesBiasType},
       {7, kAny, hasInt4Weights},
       {6, kAny, isGrouped},
       {4, kInt16},
       {3, kInt8},
       {5, kF32, hasWeightsByChannel},
       {2, kF32, hasInt8Weights}}}},
    {Op::DepthwiseConv2D,
     {1, 7, 6},
     {{{7, kAny, hasInt4Weights},
       {6, kF32, hasWeightsByChannel},
       {5, kInt16},
       {4, kF32, hasInt8Weights},
       {3, kInt8},
       {2, kAny, isDilated}}}},
    {Op::FullyConnected,
     {1, 13, 11},
     {{{13, kInt16, hasInt4Weights},
       {12, kF32, hasWeightsByChannel},
       {11, kInt16, statesBiasType},
       {10, kAny, hasInt4Weights},
       {8, kAny, [](Use use) { return use.tensor(use.node.inputs[1]).sparsity != nullptr; }},
       {7, kInt16},
       {9, kF32, isAsymmetricHybrid},
       {6, kAny, [](Use use) { return use.node.inputs.size() == 2; }},
       {5, kAny, [](Use use) { return isSet(use, "keep_num_dims"); }},
       {4, kInt8},
       {3, kF32, hasInt8Weights},
       {2, kAny, [](Use use) { return isSet(use, "weights_format"); }}}}},
    {Op::TransposeConv,
     {1, 5},
     {{{5, kInt16, statesBiasType},
       {4, kAny, [](Use use) { return isSet(use, "fused_activation_function"); }},
       {3, kAny, [](Use use) { return use.has(3); }},
       {2, kAny, hasInt8Weights}}},
     2},
    {Op::BatchMatmul, {1, 4, 3}, {{{3, kInt16}, {2, kInt8}, {4, kF32, isAsymmetricHybrid}}}},
    {Op::EmbeddingLookup, {1, 4, 3}, {{{4, kQ4}, {4, kAny, hasWeightsByChannel}}}, 1},

    {Op::Lstm,
     {1, 4},
     {{{4, kF32, isAsymmetricLstm},
       {3, kF32, hasInt8Gates},
       {2, kAny, [](Use use) { return isSet(use, "kernel_type"); }}}}},
    {Op::UnidirectionalSequenceLstm,
     {1, 4, 3},
     {{{4, kAny, [](Use use) { return isSet(use, "diagonal_recurrent_tensors"); }},
       {3, kF32, isAsymmetricLstm},
       {2, kF32, hasInt8Gates}}}},
    {Op::BidirectionalSequenceLstm,
     {1, 3},
     {{{3, kF32, isAsymmetricLstm}, {2, kF32, hasInt8Gates}}}},
    hybrid(Op::Rnn),
    hybrid(Op::UnidirectionalSequenceRnn),
    hybrid(Op::BidirectionalSequenceRnn),
    {Op::Svdf, {1, 4}, {{{3, kInt8}, {4, kF32, isAsymmetricHybrid}, {2, kF32, hasInt8Weights}}}},

    {Op::Add, {1, 5}, {{{5, kI16}, {4, kI64}, {3, kQ16, rescalesInt16}, {2, kInt8}}}},
    {Op::Sub,
     {1, 5},
     {{{5, kInt16, rescalesInt16}, {4, kI64}, {3, kAny, broadcastsAboveRank4}, {2, kInt8}}}},
    {Op::Mul,
     {1, 7},
     {{{7, kI16 | kU32},
       {6, kC64},
       {5, kI64},
       {4, kQ16},
       {3, kQ8 | kQU8, enlargesProduct},
       {2, kInt8}}}},
    {Op::Div, {1, 2}, {{{2, kAny, broadcastsAboveRank4}}}},
    {Op::FloorDiv, {1, 3}, {{{3, kInt8 | kInt16}, {2, kF32}}}},
    {Op::FloorMod, {1, 2}, {{{2, kInt8 | kInt16}}}},
    {Op::Maximum, {1, 4}, {{{4, kInt16}, {3, kAny, broadcastsAboveRank4}, {2, kInt8}}}},
    {Op::Minimum, {1, 4}, {{{4, kInt16}, {3, kAny, broadcastsAboveRank4}, {2, kInt8}}}},
    {Op::Equal, {1, 4}, {{{4, kInt16}, {3, kString}, {2, kInt8}}}},
    {Op::NotEqual, {1, 3}, {{{3, kString}, {2, kInt8}}}},
    {Op::Select,
     {1, 4, 2},
     {{{4, kU32}, {3, kAny, [](Use use) { return use.rank() == 5; }}, {2, kInt8}}},
     1},
    {Op::SelectV2, {1, 2, 1}, {{{2, kU32}}}, 1},
    {Op::Abs, {1, 5, 3}, {{{5, kI32}, {4, kI16}, {3, kQ16}, {2, kInt8 | kUint8}}}},
    {Op::Relu, {1, 3}, {{{3, kInt16}, {2, kInt8 | kUint8}}}},
    {Op::LeakyRelu, {1, 2}, {{{2, kInt16}}}},
    {Op::Gelu, {1, 2}, {{{2, kInt8 | kUint8}}}},
    {Op::Sign, {1, 2, 1}, {{{2, kI32}}}},
    {Op::FakeQuant, {1, 2}, {{{2, kAny, [](Use use) { return isSet(use, "narrow_range"); }}}}},
    {Op::ArgMax, {1, 3, 2}, {{{3, kBool}, {2, kInt8}}}},
    {Op::ArgMin, {1, 3, 2}, {{{3, kBool}, {2, kInt8}}}},
    {Op::TopkV2,
     {1, 3},
     {{{3, kInt16},
       {3, kAny, [](Use use) { return hasInt16Indices(use) || use.outputIs(1, kInt16); }},
       {2, kInt8}}}},
    {Op::Where, {1, 2}, {{{2, kAny & ~kBool}}}},
    {Op::ResizeBilinear,
     {1, 4},
     {{{4, kInt16},
       {3, kAny, [](Use use) { return isSet(use, "half_pixel_centers"); }},
       {2, kInt8}}}},
    {Op::ResizeNearestNeighbor,
     {1, 4},
     {{{4, kInt16},
       {3, kAny,
        [](Use use) { return isSet(use, "half_pixel_centers") || isSet(use, "align_corners"); }},
       {2, kInt8}}}},

    {Op::BroadcastTo, {2, 3}, {{{3, kInt8 | kInt16}}}},
    {Op::Squeeze, {1, 2, 1}, {{{2, kString}}}},
    {Op::Transpose,
     {1, 6, 5},
     {{{6, kAny, [](Use use) { return use.rank() > 5; }},
       {5, kInt16},
       {4, kAny, isAboveRank4},
       {3, kBool},
       {2, kInt8}}}},
    {Op::Slice,
     {1, 6, 5},
     {{{6, kU32}, {5, kAny, isAboveRank4}, {4, kInt16}, {3, kString}, {2, kInt8}}}},
    {Op::StridedSlice,
     {1, 8, 4},
     {{{8, kAny, [](Use use) { return isSet(use, "offset"); }},
       {7, kU32},
       {6, kAny,
        [](Use use) { return isSet(use, "ellipsis_mask") || isSet(use, "new_axis_mask"); }},
       {5, kString},
       {4, kAny, isAboveRank4},
       {3, kBool},
       {2, kInt8}}}},
    {Op::Tile, {1, 3, 2}, {{{3, kInt8}, {2, kString}}}},
    {Op::ReverseV2, {1, 3, 2}, {{{3, kInt8}, {2, kBool}}}},
    {Op::Pad, {1, 4}, {{{4, kAny, isAboveRank4}, {3, kInt16}, {2, kInt8}}}},
    {Op::Padv2, {1, 4}, {{{4, kAny, isAboveRank4}, {3, kInt16}, {2, kInt8}}}},
    {Op::SpaceToBatchNd, {1, 4}, {{{4, kInt16}, {3, kAny, isNotRank4}, {2, kInt8}}}},
    {Op::BatchToSpaceNd, {1, 4}, {{{4, kInt16}, {3, kAny, isNotRank4}, {2, kInt8}}}},
    {Op::DepthToSpace, {1, 2, 1}, {{{2, kInt8}}}},
    {Op::Concatenation, {1, 4, 3}, {{{4, kU32}, {3, kInt16}, {2, kInt8}}}},
    {Op::Pack, {1, 4, 3}, {{{4, kU32}, {3, kInt16}, {2, kInt8}}}},
    {Op::Unpack, {1, 4}, {{{4, kInt16}, {3, kBool}, {2, kInt8 | kUint8}}}},
    {Op::Split, {1, 4}, {{{4, kInt16}, {3, kI32}, {2, kInt8}}}, 1},
    {Op::SplitV, {1, 2}, {{{2, kInt8}}}},
    {Op::Gather,
     {1, 7, 6},
     {{{7, kQ4},
       {6, kAny, hasInt16Indices},
       {5, kAny, [](Use use) { return isSet(use, "batch_dims"); }},
       {4, kInt16},
       {3, kBool},
       {2, kInt8}}}},
    {Op::GatherNd, {1, 5}, {{{5, kBool}, {4, kAny, hasInt16Indices}, {3, kInt16}, {2, kString}}}},
    {Op::SparseToDense, {1, 3}, {{{3, kInt8 | kUint8}, {2, kI64}}}, 2},
    {Op::DynamicUpdateSlice,
     {1, 3, 1},
     {{{3, kF16}, {2, kAny, [](Use use) { return use.inputIs(2, kI64); }}}}},
    {Op::Fill, {1, 4, 3}, {{{4, kF16}, {3, kInt8 | kInt16}, {2, kBool | kString}}}, 1},
    {Op::Range, {1, 2, 1}, {{{2, kI64}}}},

    {Op::Cast,
     {1, 7, 4},
     {{{7, kAny, castsFromOrTo<kBf16>},
       {6, kQ4},
       {5, kAny, castsFromOrTo<kF16 | kF64>},
       {4, kAny, castsFromOrTo<kU16>},
       {3, kAny, castsFromOrTo<kInt8>},
       {2, kAny, castsFromOrTo<kU32>}}}},
    {Op::Quantize,
     {1, 3, 2},
     {{{3, kAny, [](Use use) { return use.output().isPerChannel(); }},
       {2, kAny, [](Use use) { return use.outputIs(0, kInt16); }}}}},
    {Op::Dequantize,
     {1, 6, 4},
     {{{6, kQ4},
       {3, kInt16 | kF16},
       {5, kInt8, [](Use use) { return use.input().isPerChannel(); }},
       {2, kInt8}}}},

    usual(Op::AveragePool2D, 3),
    usual(Op::MaxPool2D, 3),
    usual(Op::Logistic, 3),
    usual(Op::Tanh, 3),
    usual(Op::Softmax, 3),
    usual(Op::Relu6, 3),
    usual(Op::Rsqrt, 3),
    usual(Op::Mean, 3),
    usual(Op::ReduceMax, 3),
    usual(Op::ReduceMin, 3),
    usual(Op::MirrorPad, 3),
    usual(Op::Less, 3),
    usual(Op::GreaterEqual, 3),
    usual(Op::Greater, 2),
    usual(Op::LessEqual, 2),
    usual(Op::Exp, 2),
    usual(Op::Log, 2),
    usual(Op::LogSoftmax, 2),
    usual(Op::L2Normalization, 2),
    usual(Op::Sum, 2),
    usual(Op::ReduceProd, 2),
    usual(Op::SpaceToDepth, 2),
    usual(Op::SquaredDifference, 2),

    withoutReference(Op::Ceil),
    withoutReference(Op::Round),
    withoutReference(Op::Elu),
    withoutReference(Op::Cumsum),
    withoutReference(Op::SegmentSum),
    withoutReference(Op::Rfft2D),
    withoutReference(Op::Hashtable),
    withoutReference(Op::HashtableFind),
    withoutReference(Op::HashtableImport),
    withoutReference(Op::HashtableSize),
    withoutReference(Op::StablehloAnd),
    withoutReference(Op::StablehloCase),
    withoutReference(Op::StablehloShiftLeft),
};

const VersionRow* findRow(Op code) {
  const auto* row = std::ranges::find(kRows, code, &VersionRow::code);
  return row == std::end(kRows) ? nullptr : row;
}

}  // namespace

VersionRange registeredVersions(Op code) {
  const VersionRow* row = findRow(code);
  return row ? row->range : VersionRange();
}

int32_t neededVersion(const OperatorUse& use) {
  const VersionRow* row = findRow(use.node.code);
  if (!row) return findKernel(use.node.code) ? 1 : use.node.version;
  for (const auto& [version, types, holds] : row->needs) {
    if (version > 0 && use.inputIs(row->operand, types) && (!holds || holds(use)))
      return std::min(version, row->range.newest);
  }
  return row->range.oldest;
}

}  // namespace cs::tflite

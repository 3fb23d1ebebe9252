// The types, ranks, options and operand forms that each of TFLite's kernels takes.

#include <algorithm>

#include "core/targets/tflite_demands.h"
#include "core/targets/tflite_tables.h"

namespace cs::tflite {
namespace {

using namespace demands;
using namespace types;
using enum Slot;
using enum Scales;

constexpr TypeSet kIndices = kI32 | kI64;
/// What most kernels that only move elements take.
constexpr TypeSet kCommon = kF32 | kIndices | kBytes | kInt16;
constexpr TypeSet kBits = kBytes | kInt16 | kU16 | kI32 | kU32;

constexpr KernelRow unary(Op code, TypeSet types, TypeSet delegated = 0) {
  return {.code = code, .types = types, .delegated = delegated};
}

constexpr KernelRow binary(Op code, TypeSet types, int8_t rank = 4, Scales scales = Rescaled) {
  return {.code = code, .types = types, .scales = scales, .mostBroadcastRank = rank};
}

constexpr KernelRow merging(KernelRow row) {
  row.mergesAxes = true;
  return row;
}

void squaredDifference(const OperatorUse& use, Objections& objections) {
  const Op code = use.node.code;
  checkAgainst(use.inputIs(0, kQ8) ? merging(binary(code, kQ8, 6)) : binary(code, kAny), use,
               objections);
}

constexpr KernelRow extreme(Op code) {
  return {.code = code,
          .types = kCommon,
          .scales = Ignored,
          .mostBroadcastRank = 5,
          .repeatsRows = kInt8,
          .delegated = kF32};
}

constexpr KernelRow comparison(Op code, TypeSet more = 0) {
  return {.code = code,
          .types = kF32 | kIndices | kQ8s | more,
          .outputs = {Free},
          .scales = Unconstrained,
          .mostBroadcastRank = 4,
          .demands = comparesRawInt16};
}

/// The data, and after it operands that steer.
constexpr KernelRow steered(Op code, TypeSet types, Scales scales, TypeSet indices = kI32,
                            int8_t mostRank = kAnyRank) {
  return {.code = code,
          .types = types,
          .inputs = {Data, Index},
          .indices = indices,
          .scales = scales,
          .mostRank = mostRank};
}

/// Only its first operand's type is fixed by the table.
constexpr KernelRow byInput(Op code, TypeSet types) {
  return {
      .code = code, .types = types, .inputs = {Data, Free}, .outputs = {Free}, .scales = Ignored};
}

constexpr KernelRow unchecked(Op code) {
  return {.code = code, .types = 0, .inputs = {Free}, .outputs = {Free}};
}

constexpr KernelRow with(KernelRow row, void (*demands)(const OperatorUse&, Objections&)) {
  row.demands = demands;
  return row;
}

constexpr KernelRow withOptions(KernelRow row) {
  row.needsOptions = true;
  return row;
}

constexpr KernelRow withDelegated(KernelRow row, TypeSet types) {
  row.delegated = types;
  return row;
}

constexpr KernelRow recurrent(Op code, TypeSet types) {
  return with(byInput(code, types), keepsStateInVariables);
}

constexpr KernelRow segments(Op code) { return steered(code, kF32 | kI32, Ignored); }

constexpr KernelRow kRows[] = {
    // Convolutions and matrices
    {.code = Op::Conv2D, .types = kF32 | kQuantized, .inputs = {Data, Free}, .demands = layer},
    {.code = Op::DepthwiseConv2D,
     .types = kF32 | kQuantized,
     .inputs = {Data, Free},
     .demands = layer},
    {.code = Op::TransposeConv,
     .types = kF32 | kQuantized,
     .inputs = {Index, Free, Data, Free},
     .demands = layer},
    {.code = Op::FullyConnected,
     .types = kF32 | kQuantized,
     .inputs = {Data, Free},
     .outputs = {Free},
     .demands = layer},
    {.code = Op::BatchMatmul,
     .types = kF32 | kQ8 | kQ16,
     .inputs = {Data, Free},
     .outputs = {Free},
     .mostRank = 5,
     .demands = batchMatmul},
    {.code = Op::Conv3D, .types = kF32},
    {.code = Op::Conv3DTranspose, .types = kF32, .inputs = {Index, Data}},

    // Recurrent layers
    recurrent(Op::Lstm, kF32 | kQ8s),
    recurrent(Op::UnidirectionalSequenceLstm, kF32 | kQ8),
    recurrent(Op::BidirectionalSequenceLstm, kF32),
    recurrent(Op::Rnn, kF32),
    recurrent(Op::UnidirectionalSequenceRnn, kF32),
    recurrent(Op::BidirectionalSequenceRnn, kF32),
    recurrent(Op::Svdf, kF32 | kQ8),

    // Pools, resizes and normalizations
    {.code = Op::AveragePool2D, .types = kF32 | kBytes | kInt16, .scales = Ignored},
    {.code = Op::MaxPool2D, .types = kF32 | kBytes | kInt16, .scales = IgnoredButByXnnpack},
    {.code = Op::L2Pool2D, .types = kF32},
    with(steered(Op::ResizeBilinear, kF32 | kBytes | kInt16, IgnoredButByXnnpack), bilinear),
    steered(Op::ResizeNearestNeighbor, kF32 | kBytes | kInt16, Ignored),
    {.code = Op::L2Normalization, .types = kF32 | kQ8s, .mostRank = 4, .demands = l2Normalization},
    {.code = Op::LocalResponseNormalization,
     .types = kF32,
     .leastRank = 4,
     .mostRank = 4,
     .demands = localResponse},
    {.code = Op::Softmax,
     .types = kF32 | kQuantized,
     .outputs = {Free},
     .leastRank = 1,
     .delegated = kF32,
     .demands = softmax},
    with(unary(Op::LogSoftmax, kF32 | kQ8s), logSoftmax),

    // Functions of one operand
    unary(Op::Abs, kF32 | kI32 | kQ8 | kInt16, kF32),
    unary(Op::Ceil, kF32, kF32),
    unary(Op::Cos, kF32),
    unary(Op::Elu, kF32 | kQ8, kF32 | kQ8),
    unary(Op::Exp, kF32 | kQ8 | kQ16),
    unary(Op::FakeQuant, kF32),
    unary(Op::Floor, kF32, kF32),
    unary(Op::Gelu, kF32 | kQ8s, kF32),
    unary(Op::HardSwish, kF32 | kQ8s, kF32),
    unary(Op::LeakyRelu, kF32 | kQuantized, kF32 | kQ8s),
    unary(Op::Log, kF32 | kQ8 | kQ16),
    unary(Op::LogicalNot, kBool),
    with(unary(Op::Logistic, kF32 | kQuantized, kF32 | kQ8s), unitRange),
    unary(Op::Neg, kF32 | kIndices, kF32),
    unary(Op::Relu, kF32 | kQuantized, kF32),
    unary(Op::Relu6, kF32 | kQuantized, kF32),
    unary(Op::Relu0To1, kF32 | kQ8s),
    unary(Op::ReluN1To1, kF32 | kQ8s, kF32),
    unary(Op::Round, kF32, kF32),
    unary(Op::Rsqrt, kF32 | kQ8 | kQ16, kF32),
    unary(Op::Sign, kF32 | kF64 | kI32),
    unary(Op::Sin, kF32),
    unary(Op::Sqrt, kF32, kF32),
    unary(Op::Square, kF32),
    with(unary(Op::Tanh, kF32 | kQuantized, kF32 | kQ8s), hyperbolicTangent),
    unary(Op::ZerosLike, kF32 | kIndices),
    byInput(Op::Bucketize, kF32 | kF64 | kIndices),
    byInput(Op::ComplexAbs, kC64 | kC128),
    byInput(Op::Imag, kC64 | kC128),
    byInput(Op::Real, kC64 | kC128),
    byInput(Op::Rfft2D, kF32),

    // Functions of several
    with(merging(binary(Op::Add, kF32 | kIndices | kI16 | kQuantized, 6)), addOrSubtract),
    with(merging(binary(Op::Sub, kF32 | kIndices | kQuantized, 6)), addOrSubtract),
    {.code = Op::Mul,
     .types = kF32 | kIndices | kI16 | kU32 | kC64 | kQuantized,
     .mostBroadcastRank = 6,
     .repeatsRows = kF32 | kQ8s},
    binary(Op::Div, kF32 | kI32 | kQU8, 5),
    with(unary(Op::Pow, kF32 | kI32), power),
    binary(Op::FloorDiv, kF32 | kI8 | kI16 | kI32),
    with(binary(Op::FloorMod, kF32 | kInt8 | kInt16 | kIndices, 4, Ignored), storesZeroAsZero),
    with(unary(Op::SquaredDifference, kF32 | kI32 | kQ8), squaredDifference),
    {.code = Op::Prelu, .types = kF32 | kQ8s, .mostBroadcastRank = 4, .repeatsRows = kF32},
    extreme(Op::Maximum),
    extreme(Op::Minimum),
    with(unary(Op::Atan2, kF32 | kF64), sameShapes),
    with(unary(Op::AddN, kF32 | kI32), sameShapes),
    binary(Op::LogicalAnd, kBool),
    binary(Op::LogicalOr, kBool),
    binary(Op::BitwiseXor, kBits, 4, Ignored),
    binary(Op::RightShift, kBits, 4, Ignored),
    comparison(Op::Equal, kBool | kString | kInt16),
    comparison(Op::NotEqual, kBool | kString),
    comparison(Op::Greater),
    comparison(Op::GreaterEqual, kInt16),
    comparison(Op::Less, kInt16),
    comparison(Op::LessEqual),
    {.code = Op::Select,
     .types = kCommon | kU32 | kBool,
     .inputs = {Free, Data},
     .scales = Ignored},
    {.code = Op::SelectV2,
     .types = kCommon | kU32 | kBool,
     .inputs = {Free, Data},
     .scales = Ignored,
     .mostBroadcastRank = 5},

    // Reductions and searches
    withDelegated(steered(Op::Mean, kF32 | kIndices | kI16 | kQuantized, Rescaled), kF32 | kQ8s),
    with(
        withDelegated(steered(Op::Sum, kF32 | kIndices | kI16 | kQuantized, Rescaled), kF32 | kQ8s),
        sum),
    steered(Op::ReduceProd, kCommon & ~kQU8, Rescaled),
    with(steered(Op::ReduceMax, kCommon | kBool, ComparedAndCentred), extremeOfBooleans),
    with(steered(Op::ReduceMin, kCommon | kBool, ComparedAndCentred), extremeOfBooleans),
    steered(Op::ReduceAll, kBool, Ignored),
    steered(Op::ReduceAny, kBool, Ignored),
    steered(Op::Cumsum, kF32 | kIndices, Ignored),
    {.code = Op::ArgMax,
     .types = kF32 | kI32 | kBytes | kBool,
     .inputs = {Data, Index},
     .outputs = {Free},
     .indices = kIndices,
     .needsOptions = true},
    {.code = Op::ArgMin,
     .types = kF32 | kI32 | kBytes | kBool,
     .inputs = {Data, Index},
     .outputs = {Free},
     .indices = kIndices,
     .needsOptions = true},
    {.code = Op::TopkV2,
     .types = kCommon,
     .inputs = {Data, Index},
     .outputs = {Data, Free},
     .indices = kI16 | kI32,
     .scales = Ignored},
    {.code = Op::Unique,
     .types = kCommon,
     .outputs = {Data, Free},
     .scales = Ignored,
     .needsOptions = true},
    with(byInput(Op::Where, kF32 | kIndices | kBytes | kU32 | kBool), notOfScalar),
    segments(Op::SegmentSum),
    segments(Op::UnsortedSegmentMax),
    segments(Op::UnsortedSegmentMin),
    segments(Op::UnsortedSegmentProd),
    segments(Op::UnsortedSegmentSum),
    byInput(Op::NonMaxSuppressionV4, kF32),
    byInput(Op::NonMaxSuppressionV5, kF32),

    // Shapes
    {.code = Op::Reshape,
     .types = kAny,
     .inputs = {Data, Free},
     .scales = Ignored,
     .demands = reshape},
    {.code = Op::Squeeze, .types = kAny, .scales = Ignored, .mostRank = 8},
    steered(Op::ExpandDims, kAny, ComparedAndCentred, kIndices),
    steered(Op::BroadcastTo, kAny & ~kString, Ignored, kIndices, 8),
    steered(Op::Transpose, kCommon | kBool | kQ4, IgnoredButByXnnpack, kI32, 6),
    steered(Op::Slice, kCommon | kU32 | kBool | kString, IgnoredButByXnnpack, kIndices, 5),
    steered(Op::StridedSlice, kCommon | kU32 | kBool | kString, IgnoredButByXnnpack, kI32, 5),
    steered(Op::Tile, (kCommon & ~kInt16) | kBool | kString, Ignored, kIndices),
    with(steered(Op::ReverseV2, kCommon | kBool, Ignored, kI32, 8), reverse),
    withOptions(steered(Op::ReverseSequence, kCommon & ~kInt8, Ignored, kIndices)),
    steered(Op::Pad, kCommon, IgnoredButByXnnpack, kIndices, 5),
    {.code = Op::Padv2,
     .types = kCommon,
     .inputs = {Data, Index, Data},
     .indices = kIndices,
     .scales = Ignored,
     .mostRank = 5},
    withOptions(steered(Op::MirrorPad, kCommon, ComparedAndCentred, kIndices)),
    steered(Op::SpaceToBatchNd, kCommon, ComparedAndCentred, kI32, 4),
    steered(Op::BatchToSpaceNd, kCommon, ComparedAndCentred, kI32, 4),
    {.code = Op::SpaceToDepth, .types = kCommon & ~kInt16, .scales = IgnoredButByXnnpack},
    {.code = Op::DepthToSpace, .types = kCommon & ~kInt16, .scales = IgnoredButByXnnpack},
    {.code = Op::Concatenation,
     .types = kCommon | kU32 | kBool,
     .delegated = kF32 | kQ8s,
     .demands = concatenation},
    {.code = Op::Pack, .types = kCommon | kU32, .scales = Compared, .needsOptions = true},
    {.code = Op::Unpack,
     .types = (kCommon & ~kI64) | kBool,
     .scales = Compared,
     .needsOptions = true},
    {.code = Op::Split,
     .types = kCommon,
     .inputs = {Free, Data},
     .scales = Ignored,
     .delegated = kF32 | kQ8s,
     .needsOptions = true},
    {.code = Op::SplitV,
     .types = kCommon,
     .inputs = {Data, Index, Free},
     .indices = kIndices,
     .scales = Ignored,
     .needsOptions = true},
    {.code = Op::MatrixDiag,
     .types = kCommon | kU32,
     .scales = Ignored,
     .demands = storesZeroAsZero},
    {.code = Op::MatrixSetDiag, .types = kCommon | kU32, .scales = Ignored},
    {.code = Op::Shape, .types = kAny, .outputs = {Free}, .scales = Ignored, .needsOptions = true},
    byInput(Op::Rank, kAny),
    unary(Op::BroadcastArgs, kIndices),

    // Indexing
    with(steered(Op::Gather, kCommon | kQ4 | kBool | kString, Ignored, kI16 | kIndices), gather),
    steered(Op::GatherNd, kCommon | kBool | kString, Ignored, kI16 | kIndices),
    {.code = Op::ScatterNd,
     .types = (kCommon & ~kInt16) | kBool,
     .inputs = {Index, Data, Index},
     .scales = Ignored,
     .demands = storesZeroAsZero},
    {.code = Op::DynamicUpdateSlice,
     .types = kF16 | kF32 | kInt8 | kIndices | kBool,
     .inputs = {Data, Data, Index},
     .indices = kIndices,
     .scales = Ignored},
    {.code = Op::SparseToDense,
     .types = kCommon & ~kInt16,
     .inputs = {Index, Index, Data},
     .indices = kIndices,
     .scales = Ignored,
     .mostRank = 4},
    {.code = Op::OneHot,
     .types = (kCommon & ~kInt16) | kBool,
     .inputs = {Index, Free, Data},
     .indices = kIndices,
     .scales = Ignored},
    {.code = Op::Fill,
     .types = (kCommon & ~kUint8) | kF16 | kBool | kString,
     .inputs = {Index, Data},
     .indices = kIndices,
     .scales = ComparedAndCentred},
    unary(Op::Range, kF32 | kIndices),
    {.code = Op::EmbeddingLookup,
     .types = 0,
     .inputs = {Index, Free},
     .outputs = {Free},
     .demands = embeddingLookup},

    // Conversions
    {.code = Op::Cast,
     .types = kCastable | kQ4,
     .outputs = {Free},
     .scales = Ignored,
     .demands = cast},
    with(byInput(Op::Quantize, kF32 | kI32 | kQuantized), quantize),
    with(unchecked(Op::Dequantize), dequantize),
    {.code = Op::Densify, .types = kF16 | kF32 | kInt8, .inputs = {Free}, .scales = Ignored},

    // These take what makes the operator valid.
    unchecked(Op::AssignVariable),
    unchecked(Op::Bitcast),
    unchecked(Op::CallOnce),
    unchecked(Op::Dilate),
    unchecked(Op::EmbeddingLookupSparse),
    unchecked(Op::Hashtable),
    unchecked(Op::HashtableFind),
    unchecked(Op::HashtableImport),
    unchecked(Op::HashtableLookup),
    unchecked(Op::HashtableSize),
    unchecked(Op::If),
    unchecked(Op::LshProjection),
    unchecked(Op::Multinomial),
    unchecked(Op::RandomStandardNormal),
    unchecked(Op::RandomUniform),
    unchecked(Op::ReadVariable),
    unchecked(Op::ReduceWindow),
    unchecked(Op::SkipGram),
    unchecked(Op::StablehloAdd),
    unchecked(Op::StablehloAnd),
    unchecked(Op::StablehloCase),
    unchecked(Op::StablehloComposite),
    unchecked(Op::StablehloGather),
    unchecked(Op::StablehloMaximum),
    unchecked(Op::StablehloMinimum),
    unchecked(Op::StablehloMultiply),
    unchecked(Op::StablehloPad),
    unchecked(Op::StablehloReduceWindow),
    unchecked(Op::StablehloRngBitGenerator),
    unchecked(Op::StablehloScatter),
    unchecked(Op::StablehloShiftLeft),
    unchecked(Op::VarHandle),
    unchecked(Op::While),
};

}  // namespace

const KernelRow* findKernel(Op code) {
  const auto* row = std::ranges::find(kRows, code, &KernelRow::code);
  return row == std::end(kRows) ? nullptr : row;
}

}  // namespace cs::tflite

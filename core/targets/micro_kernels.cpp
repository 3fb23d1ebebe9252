// The types, ranks, options and operand forms that each of TFLite Micro's kernels takes.

#include <algorithm>

#include "core/targets/micro.h"
#include "core/targets/micro_demands.h"

namespace cs::micro {
namespace {

using namespace demands;
using namespace types;
using enum Slot;
using enum Scales;

/// What kernels that compute take, and what those that only move elements do.
constexpr TypeSet kReal8 = kF32 | kQ8, kReal16 = kReal8 | kQ16;
constexpr TypeSet kMoved8 = kF32 | kInt8, kMoved16 = kMoved8 | kInt16, kMoved32 = kMoved16 | kI32;
constexpr TypeSet kIndices = kI32 | kI64;

constexpr KernelRow plain(Op code, TypeSet types, Demand* demand = nullptr) {
  return {.code = code, .types = types, .demands = demand};
}

constexpr KernelRow withOptions(KernelRow row) {
  row.needsOptions = true;
  return row;
}

constexpr KernelRow comparison(Op code, TypeSet more = 0) {
  return {
      .code = code, .types = kReal8 | kIndices | more, .outputs = {Free}, .scales = Unconstrained};
}

/// The data, and after it operands that steer.
constexpr KernelRow steered(Op code, TypeSet types, Demand* demand = nullptr,
                            TypeSet indices = kI32, int8_t mostRank = kAnyRank,
                            int8_t leastRank = 0) {
  return {.code = code,
          .types = types,
          .inputs = {Data, Index},
          .indices = indices,
          .scales = Ignored,
          .leastRank = leastRank,
          .mostRank = mostRank,
          .demands = demand};
}

constexpr KernelRow moving(Op code, TypeSet types, Demand* demand = nullptr) {
  return {.code = code, .types = types, .scales = Ignored, .demands = demand};
}

constexpr KernelRow reduction(Op code, TypeSet types, Scales scales) {
  return {.code = code, .types = types, .inputs = {Data, Index}, .scales = scales};
}

/// Only its first operand's type is fixed by the table.
constexpr KernelRow byInput(Op code, TypeSet types, Demand* demand = nullptr) {
  return {.code = code,
          .types = types,
          .inputs = {Data, Free},
          .outputs = {Free},
          .scales = Unconstrained,
          .demands = demand};
}

constexpr KernelRow unchecked(Op code, Demand* demand = nullptr) {
  return {.code = code, .types = 0, .inputs = {Free}, .outputs = {Free}, .demands = demand};
}

constexpr KernelRow weighted(Op code, Demand* demand) {
  return {.code = code, .types = kReal16, .inputs = {Data, Free}, .demands = demand};
}

constexpr KernelRow kRows[] = {
    // Convolutions, matrices and recurrent layers
    weighted(Op::Conv2D, layer),
    weighted(Op::DepthwiseConv2D, layer),
    weighted(Op::FullyConnected, layer),
    {.code = Op::TransposeConv,
     .types = kReal16,
     .inputs = {Free, Free, Data, Free},
     .demands = layer},
    {.code = Op::BatchMatmul, .types = kReal16, .leastRank = 2, .mostRank = 5},
    {.code = Op::Svdf, .types = kReal8, .inputs = {Data, Free}, .demands = svdf},
    {.code = Op::UnidirectionalSequenceLstm,
     .types = kReal16,
     .inputs = {Data, Free},
     .demands = lstm},

    // Pools and normalizations
    {.code = Op::AveragePool2D, .types = kMoved16, .scales = Compared},
    {.code = Op::MaxPool2D, .types = kMoved16, .scales = Compared},
    plain(Op::L2Pool2D, kF32),
    {.code = Op::L2Normalization, .types = kReal8, .mostRank = 4, .demands = l2Normalization},
    {.code = Op::Softmax, .types = kReal16, .outputs = {Free}, .leastRank = 1, .demands = softmax},
    plain(Op::LogSoftmax, kReal8, logSoftmax),

    // Activations
    plain(Op::Elu, kReal8),
    plain(Op::HardSwish, kReal8),
    plain(Op::LeakyRelu, kReal16),
    plain(Op::Logistic, kReal16, logistic),
    {.code = Op::Prelu, .types = kReal16, .inputs = {Data, Free}, .demands = prelu},
    plain(Op::Relu, kReal16),
    moving(Op::Relu6, kReal16),
    plain(Op::Tanh, kReal16, hyperbolicTangent),

    // Arithmetic
    plain(Op::Abs, kReal16 | kI16),
    plain(Op::Add, kReal16 | kI32),
    {.code = Op::AddN, .types = kReal8, .demands = addN},
    plain(Op::Ceil, kF32),
    plain(Op::Cos, kF32),
    {.code = Op::Cumsum,
     .types = kReal8,
     .inputs = {Data, Index},
     .leastRank = 1,
     .demands = sumsFromZero},
    plain(Op::Div, kReal8 | kI32),
    plain(Op::Exp, kF32),
    plain(Op::Floor, kF32),
    plain(Op::FloorDiv, kF32),
    plain(Op::FloorMod, kF32),
    plain(Op::Log, kF32),
    moving(Op::Maximum, kMoved32 | kI64),
    moving(Op::Minimum, kMoved32 | kI64),
    plain(Op::Mul, kReal16 | kI16 | kI32),
    plain(Op::Neg, kF32),
    plain(Op::Round, kF32),
    plain(Op::Rsqrt, kReal16),
    plain(Op::Sin, kF32),
    plain(Op::Sqrt, kF32),
    plain(Op::Square, kF32),
    plain(Op::SquaredDifference, kReal16 | kI32),
    plain(Op::Sub, kReal16 | kI32),

    // Logic
    comparison(Op::Equal, kBool),
    comparison(Op::NotEqual, kBool),
    comparison(Op::Greater),
    comparison(Op::GreaterEqual),
    comparison(Op::Less),
    comparison(Op::LessEqual),
    plain(Op::LogicalAnd, kBool),
    plain(Op::LogicalOr, kBool),
    plain(Op::LogicalNot, kBool),
    {.code = Op::SelectV2, .types = kMoved16, .inputs = {Free, Data}, .scales = Ignored},

    // Reductions
    {.code = Op::ArgMax,
     .types = kMoved8,
     .inputs = {Data, Index},
     .outputs = {Free},
     .demands = givesInt32},
    {.code = Op::ArgMin,
     .types = kMoved8,
     .inputs = {Data, Index},
     .outputs = {Free},
     .demands = givesInt32},
    reduction(Op::Mean, kReal16 | kI16, Rescaled),
    reduction(Op::ReduceAll, kBool, Ignored),
    reduction(Op::ReduceMax, kMoved8, Compared),
    reduction(Op::ReduceMin, kMoved8, Compared),
    reduction(Op::Sum, kReal16 | kI16, Rescaled),

    // Shapes and indexing
    steered(Op::BatchToSpaceNd, kMoved8, nullptr, kI32, 4, 3),
    plain(Op::BroadcastArgs, kIndices),
    steered(Op::BroadcastTo, kAny, storedIndices, kIndices, 5),
    {.code = Op::Concatenation,
     .types = kMoved32 | kI64 | kBool,
     .scales = ComparedAndCentred,
     .demands = concatenation},
    moving(Op::DepthToSpace, kMoved8),
    {.code = Op::DynamicUpdateSlice,
     .types = kMoved32,
     .inputs = {Data, Data, Index},
     .indices = kIndices,
     .scales = Ignored},
    {.code = Op::EmbeddingLookup,
     .types = kMoved8,
     .inputs = {Index, Data},
     .outputs = {Free},
     .scales = Unconstrained,
     .demands = embeddingLookup},
    steered(Op::ExpandDims, kMoved16, storedIndices),
    {.code = Op::Fill,
     .types = kMoved8 | kI32,
     .inputs = {Index, Data},
     .indices = kInt8 | kInt16 | kIndices,
     .scales = Ignored,
     .demands = storedIndices},
    steered(Op::Gather, kMoved8),
    steered(Op::GatherNd, kMoved8),
    withOptions(steered(Op::MirrorPad, kMoved8, nullptr, kIndices)),
    withOptions(moving(Op::Pack, kMoved32 | kI64)),
    {.code = Op::Pad,
     .types = kMoved32,
     .inputs = {Data, Index, Data},
     .scales = Ignored,
     .mostRank = 5,
     .demands = pad},
    {.code = Op::Padv2,
     .types = kMoved32,
     .inputs = {Data, Index, Data},
     .scales = Ignored,
     .mostRank = 5,
     .demands = pad},
    steered(Op::Reshape, kAny, reshape, kAny),
    steered(Op::ResizeBilinear, kMoved8, bilinear, kI32, 4, 4),
    steered(Op::ResizeNearestNeighbor, kMoved16, storedIndices, kI32, 4, 4),
    steered(Op::ReverseV2, kMoved32 | kUint8 | kI64 | kBool, reverse),
    byInput(Op::Shape, kAny, givesInt32),
    steered(Op::Slice, kMoved32 | kBool, nullptr, kIndices, 5),
    steered(Op::SpaceToBatchNd, kMoved8, spaceToBatch, kI32, 4, 3),
    moving(Op::SpaceToDepth, kMoved8),
    {.code = Op::Split,
     .types = kMoved32,
     .inputs = {Index, Data},
     .scales = Ignored,
     .demands = storedIndices},
    {.code = Op::SplitV,
     .types = kMoved32,
     .inputs = {Data, Free, Index},
     .scales = Ignored,
     .demands = storedAxis},
    {.code = Op::Squeeze, .types = kAny, .scales = Ignored, .mostRank = 8},
    steered(Op::StridedSlice, kMoved32 | kBool, stridedSlice, kI32, 4),
    steered(Op::Transpose, kMoved16, transpose, kI32, 5),
    withOptions(moving(Op::Unpack, kMoved32)),
    {.code = Op::ZerosLike,
     .types = kMoved8 | kIndices,
     .scales = Unconstrained,
     .demands = zerosLike},

    // Conversions
    byInput(Op::Cast, kMoved32 | kU32 | kBool, cast),
    byInput(Op::Dequantize, kQuantized, dequantize),
    byInput(Op::Quantize, kF32 | kQuantized | kI32, quantize),

    // Control flow and state
    unchecked(Op::AssignVariable),
    unchecked(Op::CallOnce),
    unchecked(Op::If),
    unchecked(Op::ReadVariable),
    unchecked(Op::VarHandle),
    unchecked(Op::While, loop),
};

constexpr KernelRow kCustomRow = unchecked(Op::Custom, custom);
constexpr std::string_view kCustomOperators[] = {"CIRCULAR_BUFFER",
                                                 "TFLite_Detection_PostProcess",
                                                 "TFLM_DECODE",
                                                 "SignalDelay",
                                                 "SignalEnergy",
                                                 "SignalFftAutoScale",
                                                 "SignalFilterBank",
                                                 "SignalFilterBankLog",
                                                 "SignalFilterBankSpectralSubtraction",
                                                 "SignalFilterBankSquareRoot",
                                                 "SignalFramer",
                                                 "SignalIrfft",
                                                 "SignalOverlapAdd",
                                                 "SignalPCAN",
                                                 "SignalRfft",
                                                 "SignalStacker",
                                                 "SignalWindow"};

}  // namespace

const KernelRow* findKernel(const Node& node) {
  if (node.code == Op::Custom)
    return std::ranges::count(kCustomOperators, node.customCode) > 0 ? &kCustomRow : nullptr;
  const KernelRow* row = std::ranges::find(kRows, node.code, &KernelRow::code);
  return row == std::end(kRows) ? nullptr : row;
}

}  // namespace cs::micro

#include "core/targets/micro.h"

#include <algorithm>

#include "core/ir/buffer.h"
#include "core/ops/registry.h"

namespace cs::micro {
namespace {

using namespace types;

/// The class in which its kernels hold a shape has room for so many axes. These do without it.
constexpr int64_t kMostRank = 6;
constexpr Op kOfAnyRank[] = {
    Op::Abs,        Op::Cos,     Op::EmbeddingLookup, Op::Gather,  Op::GatherNd,  Op::Log,
    Op::LogicalNot, Op::Mean,    Op::MirrorPad,       Op::Pack,    Op::ReduceAll, Op::ReduceMax,
    Op::ReduceMin,  Op::Reshape, Op::Rsqrt,           Op::Shape,   Op::Sin,       Op::Split,
    Op::SplitV,     Op::Sqrt,    Op::Square,          Op::Squeeze, Op::Sum,       Op::Unpack};

bool involves(const OperatorUse& use, TypeSet set) {
  for (size_t i = 0; i < use.node.inputs.size(); ++i) {
    if (use.inputIs(i, set)) return true;
  }
  return use.outputIs(0, set);
}

/// It sizes every buffer once, by the shapes in the file.
void checkShapes(const OperatorUse& use, Objections& objections) {
  const bool takesAnyRank = std::ranges::count(kOfAnyRank, use.node.code) > 0 ||
                            (use.node.code == Op::Logistic && use.inputIs(0, kQ8));
  objections.expect(use.rank() <= kMostRank || takesAnyRank,
                    "it has rank {}, where the kernel stops at {}", use.rank(), kMostRank);
  for (const TensorId id : use.node.outputs) {
    if (id == kNoTensor || !use.around.hasFixedShape(id)) continue;
    const Shape& declared = use.tensor(id).type.shape;
    objections.expect(
        !isSaneShape(declared) || elementCount(declared) == elementCount(use.around.shape(id)),
        "its result is declared as {} and comes out as {}, and no tensor is resized",
        formatShape(declared), formatShape(use.around.shape(id)));
  }
  for (const TensorId id : use.node.intermediates) {
    objections.expect(!use.around.graph().hasTensor(id) || use.tensor(id).type.count() == 0,
                      "it has an intermediate tensor that is not empty");
  }
}

}  // namespace

Objections objectionsTo(const OperatorUse& use) {
  Objections objections;
  const Node& node = use.node;
  const KernelRow* row = findKernel(node);
  if (!row) {
    objections.expect(node.code == Op::Custom, "there is no kernel for it");
    objections.expect(false,
                      "it is a custom operator, whose kernel the firmware would have to register");
    return objections;
  }
  for (const auto* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids) {
      if (const std::string flaw = id == kNoTensor ? "" : flawIn(use.tensor(id)); !flaw.empty())
        objections.expect(false, "'{}' {}", tensorLabel(use.around.graph(), id), flaw);
    }
  }
  objections.expect(node.code == Op::Custom || node.customOptions.empty(),
                    "it is built in, and yet has custom options");
  checkAgainst(*row, use, objections);
  checkShapes(use, objections);
  return objections;
}

std::string flawIn(const Tensor& tensor) {
  const TensorType& type = tensor.type;
  if (typeSetOf(type) & (kExotic | kString) || type.dtype == DType::Variant)
    return fmt::format("is {}, for which it has no buffers", nameOf(type.dtype));
  if (tensor.sparsity) return "is sparse, which it takes for dense without an error";
  if (tensor.data && tensor.data->isAppended())
    return "is stored after the FlatBuffer, where it does not look and reports no error";
  if (type.quantization && std::holds_alternative<BlockQuantization>(type.quantization->details))
    return "is quantized in blocks, which it does not read";
  return {};
}

std::vector<bool> plannedGraphs(const Model& model) {
  std::vector<bool> isPlanned(model.graphs.size());
  for (std::vector<int64_t> open{0}; !open.empty();) {
    const int64_t index = open.back();
    open.pop_back();
    if (!model.hasGraph(index) || isPlanned[index]) continue;
    isPlanned[index] = true;
    for (const Node& node : model.graphs[index].nodes) {
      for (const SubgraphCall& call : subgraphsOf(node)) open.push_back(call.graph);
    }
  }
  return isPlanned;
}

std::string_view remedyFor(const OperatorUse& use) {
  constexpr std::string_view kLower = "Try `optimize --target micro`";
  const Node& node = use.node;
  const auto isSparse = [&](TensorId id) { return id != kNoTensor && use.tensor(id).sparsity; };
  const auto isAppended = [&](TensorId id) {
    return id != kNoTensor && use.tensor(id).data && use.tensor(id).data->isAppended();
  };
  if (std::ranges::any_of(node.inputs, isAppended)) return "Save the model again";
  if (involves(use, kF16 | kQU8) || std::ranges::any_of(node.inputs, isSparse)) return kLower;
  if (!findKernel(node)) {
    return node.code == Op::Custom
               ? "Register a kernel for it, or do this step outside the model"
               : "Try `optimize --target micro`, or do this step outside the model";
  }
  if (use.inputIs(0, kF32) &&
      use.inputIs(operatorOf(node).find(OperandKind::Weights), kQuantized | kQ4))
    return "Quantize the model fully, or leave its weights in float32";
  return "Convert the model again with fixed shapes, in float32 or int8";
}

}  // namespace cs::micro

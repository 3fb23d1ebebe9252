#include <numeric>

#include "core/format/custom_options.h"
#include "core/ir/options.gen.h"
#include "core/passes/pass.h"

namespace cs::passes {
namespace {

TensorId swapLastAxes(Rewriter& rewriter, TensorId matrix, const std::string& name) {
  std::vector<int32_t> order(rewriter.type(matrix).rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[order.size() - 2], order.back());
  const TensorId perm = rewriter.addConstant(name + "/perm", Value::of({std::ssize(order)}, order));
  return rewriter.addNode(name, {.code = Op::Transpose,
                                 .inputs = {matrix, perm},
                                 .options = Options::of(TransposeOptions())});
}

//  a   b               a           b
//  │   │               │           │
//  MatMul   becomes   (TRANSPOSE) (TRANSPOSE)
//    │                 └─ FULLY_CONNECTED ─┘
//
// FULLY_CONNECTED multiplies by its weights transposed, so b needs a TRANSPOSE unless it had one.
Outcome resolveMatMul(Rewriter& rewriter, const Node& matMul) {
  TensorId a = matMul.input(0);
  TensorId b = matMul.input(1);
  if (rewriter.type(a).rank() < 2 || rewriter.type(b).rank() != 2)
    return decline("b is not a matrix, or a has fewer than two axes");
  const CustomOptions options(matMul.customOptions);
  const bool transposesA = options.flag("transpose_a");
  const bool transposesB = options.flag("transpose_b");
  if ((transposesA && rewriter.type(a).isPerChannel()) ||
      (!transposesB && rewriter.type(b).isPerChannel())) {
    return decline("an operand that needs transposing is quantized per channel");
  }
  if (transposesA) a = swapLastAxes(rewriter, a, "a_transposed");
  if (!transposesB) b = swapLastAxes(rewriter, b, "b_transposed");
  const bool keepsAxes = rewriter.type(a).rank() > 2;
  rewriter.replaceRoot({.code = Op::FullyConnected,
                        .version = keepsAxes ? 5 : 1,
                        .inputs = {a, b, kNoTensor},
                        .options = Options::of(FullyConnectedOptions{.keepNumDims = keepsAxes})});
  return applied();
}

constexpr PassDef kPasses[] = {
    {.name = "resolve_customop_matmul",
     .summary = "Turn the custom MatMul into FULLY_CONNECTED",
     .root = Op::Custom,
     .customCode = "MatMul",
     .rewrite = resolveMatMul},
};

}  // namespace

std::span<const PassDef> customOperators() { return kPasses; }

}  // namespace cs::passes

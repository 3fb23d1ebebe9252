#pragma once

#include "core/ops/call.h"
#include "core/ops/op_view.h"

// The steps from a node to its results, the same for validation, passes and the interpreter.
// Errors name the operand, and callers add the operator.

namespace cs {

/// Throws unless the node's tensor ids are in range and it has the operands its operator takes.
void checkOperands(const Graph& graph, const Node& node);

/// Throws unless the subgraphs of an operator that calls some exist and fit its operands.
void checkSubgraphCalls(const OpView& op);

/// The operator's rule, with the quantization that the outputs declare.
Types inferOutputs(const OpView& op);

/// Whether an operand is quantized unlike a result.
bool changesEncoding(const OpView& op);
/// Whether the operator only moves data, into a result that is quantized differently.
bool movesBetweenScales(const OpView& op);

/// A result up to this size may be written over in the next run, unless something else owns it. So
/// a kernel that knows such an operand by its address must own it.
constexpr int64_t kLargestOverwritten = 16 << 10;

struct PreparedNode {
  std::vector<TensorTypePtr> outputTypes;
  Kernel kernel;

  /// Afterwards every output of `call` has its value.
  void run(Call& call) const;
};

/// Throws if the operator has no kernel, or none for these operands.
PreparedNode prepareNode(OpView op);

}  // namespace cs

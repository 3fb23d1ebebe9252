#pragma once

#include "core/base/function_ref.h"
#include "core/passes/rewriter.h"

// The steps in which the quantizer changes a graph.

namespace cs {

/// `edit` returns its number of changes. The result has ONE's origin tables only if the model had.
PassResult editGraphs(const Model& model, FunctionRef<int64_t(int32_t graph, Rewriter&)> edit);

/// Puts the node in place of the one whose id it has.
void replaceNode(Rewriter& rewriter, RewriterNode node);
/// Adds a node that writes `result`, as a part of the work of `anchor`.
void addNode(Rewriter& rewriter, RewriterNode node, TensorId result, NodeId anchor);
/// The same with a new tensor, which it returns.
TensorId addNode(Rewriter& rewriter, RewriterNode node, Tensor result, NodeId anchor);
/// Gives the node a new constant, under the name of the operand that it had there.
void setConstant(Rewriter& rewriter, RewriterNode& node, size_t operand, const Value& value);

/// From one version to another, both of which came from one model by these logs.
std::vector<EditLog> logsBetween(const PassResult& from, const PassResult& to);
/// For models that have nothing in common but the names of their tensors.
std::vector<EditLog> logsByName(const Model& from, const Model& to);

}  // namespace cs

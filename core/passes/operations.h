#pragma once

#include <optional>

#include "core/ir/options.gen.h"
#include "core/passes/edit.h"

// What rules build their results from.

namespace cs {

/// Without options, the operator gets those that a file must store for it.
RewriterNode make(Op code, std::vector<TensorId> inputs, Options options = {});
/// The node's successor, with one operand replaced.
RewriterNode withInput(RewriterNode node, size_t index, TensorId input);

/// The same with one integer or enum option, by its name in the schema.
RewriterNode withOption(RewriterNode node, std::string_view name, int64_t value);

Activation activationOf(const Node& node);

RewriterNode withActivation(RewriterNode node, Activation activation);
/// RELU, RELU6 or RELU_N1_TO_1; nothing for the other activations.
std::optional<Op> clampingOperator(Activation activation);
/// Replaces the root with `node`, and after it an operator for the activation, if there is one.
void replaceRootThenActivate(Edit& edit, RewriterNode node, Activation activation);

/// Each result element depends only on the operands' elements at its position.
bool isElementwise(const Node& node);

/// An int32 vector: a shape, axes or a permutation.
TensorId integerList(Edit& edit, const Ints& integers, std::string_view role);
TensorId floatScalar(Edit& edit, float number);

RewriterNode reshape(Edit& edit, TensorId input, const Shape& shape);
RewriterNode transpose(Edit& edit, TensorId input, const Ints& permutation);
/// The tensor with its axes permuted, by as few operators as it takes: none for a constant, or
/// where the permutation undoes the TRANSPOSE that the tensor comes from.
TensorId transposed(Edit& edit, TensorId input, const Ints& permutation);

/// The constant operand as axes below `rank`, in its own order.
Ints axesOf(const Rewriter& graph, TensorId constant, int64_t rank);
/// Of a valid TRANSPOSE whose permutation is constant and that only moves data; else nothing.
std::optional<Ints> permutationOf(const Rewriter& graph, const RewriterNode* node);
/// Whether the permutation moves only axes of size 1, so that a RESHAPE does the same.
bool keepsElementOrder(const Shape& shape, Ints permutation);
/// Whether the root's result has the shape of `operand`, in every run.
bool keepsShapeOf(const Edit& edit, TensorId operand);
/// Of the strides of a STRIDED_SLICE.
bool reversesAnAxis(const Value& strides);
/// The shape with ones before it, up to `rank`.
Shape withLeadingOnes(const Shape& shape, int64_t rank);
/// Whether a constant of this shape leaves `shape`, which may have unknown dimensions, as it is.
bool broadcastsInto(const Shape& constant, const Shape& shape);

/// Runs the node's kernel on these values.
std::vector<Value> evaluate(const Model& model, const Graph& graph, const Node& node,
                            const std::vector<Value>& inputs);
/// The result of one operator, for rules that work out new constants.
Value compute(Op code, const std::vector<Value>& inputs, Options options = {});
Value int32List(const Ints& integers);
bool isFinite(const Value& floats);

}  // namespace cs

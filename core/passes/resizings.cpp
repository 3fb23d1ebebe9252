#include "core/passes/resizings.h"

#include <algorithm>
#include <set>

#include "core/ops/op_view.h"

namespace cs {
namespace {

/// Of pairs of an axis and a size. A graph with more has many inputs, and the first ones count.
constexpr size_t kMostAxes = 6;

}  // namespace

Resizings::Resizings(const Rewriter& rewriter) : rewriter_(rewriter) {
  const std::vector<NodeId> order = rewriter.order();
  std::set<std::pair<size_t, int64_t>> tried;
  for (const TensorId input : rewriter.graph().inputs) {
    const Shape& shape = rewriter.type(input).shape;
    for (size_t axis = 0; axis < shape.size() && tried.size() < kMostAxes; ++axis) {
      const int64_t size = shape[axis];
      if (size <= 0 || !tried.emplace(axis, size).second) continue;
      // Skip connections around a stride take only multiples, and padding goes by remainders.
      tryGrowing(axis, size, size + 1, order);
      if (size > 1) tryGrowing(axis, size, 2 * size, order);
    }
  }
}

/// All inputs that have this size along the axis grow together.
void Resizings::tryGrowing(size_t axis, int64_t from, int64_t to,
                           const std::vector<NodeId>& order) {
  Resizing resizing;
  for (const TensorId input : rewriter_.graph().inputs) {
    Shape shape = rewriter_.type(input).shape;
    if (axis >= shape.size() || shape[axis] != from) continue;
    shape[axis] = to;
    if (!isSaneShape(shape)) return;
    if (resizing.name.empty()) {
      resizing.name = fmt::format("'{}' is resized to {}", tensorLabel(rewriter_.graph(), input),
                                  formatShape(shape));
    }
    resizing.shapes[input] = std::move(shape);
  }
  try {
    for (const NodeId id : order) {
      const Node& node = *rewriter_.node(id);
      for (size_t i = 0; std::optional<Shape>& shape : infer(resizing.shapes, node))
        note(resizing.shapes, node.outputs[i++], std::move(shape));
    }
  } catch (const Error&) {
    return;
  }
  resizings_.push_back(std::move(resizing));
}

std::optional<Shape> Resizings::shapeIn(const Shapes& shapes, TensorId id) const {
  const auto found = shapes.find(id);
  return found != shapes.end() ? found->second : rewriter_.type(id).shape;
}

void Resizings::note(Shapes& shapes, TensorId id, std::optional<Shape> shape) const {
  if (id != kNoTensor && shape != rewriter_.type(id).shape) shapes[id] = std::move(shape);
}

std::vector<std::optional<Shape>> Resizings::infer(const Shapes& shapes, const Node& node) const {
  std::vector<std::optional<Shape>> results(node.outputs.size());
  Types operands(node.inputs.size());
  std::vector<const TensorType*> inputs(node.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (node.inputs[i] == kNoTensor) continue;
    std::optional<Shape> shape = shapeIn(shapes, node.inputs[i]);
    if (!shape) return results;
    inputs[i] = &(operands[i] = rewriter_.type(node.inputs[i]).withShape(std::move(*shape)));
  }
  // A subgraph takes what it is given, whatever it declares.
  if (operatorOf(node).has(Trait::CallsSubgraphs)) return results;
  try {
    for (size_t i = 0; TensorType& type : rewriter_.infer(node, std::move(inputs)))
      results[i++] = std::move(type.shape);
  } catch (const UnknownUntilRun&) {
    return results;
  }
  return results;
}

bool Resizings::survives(Shapes& shapes, const Edit& edit, const Edit::Effect& effect) const {
  const auto agree = [](const std::optional<Shape>& a, const std::optional<Shape>& b) {
    return !a || !b || *a == *b;
  };
  // Those of drafts that were given up.
  shapes.erase(shapes.lower_bound(edit.firstNewTensor()), shapes.end());
  for (const auto& [tensor, axis] : edit.assumedSizes()) {
    const std::optional<Shape> shape = shapeIn(shapes, tensor);
    if (shape && (axis >= std::ssize(*shape) || (*shape)[axis] != rewriter_.type(tensor).dim(axis)))
      return false;
  }
  for (size_t index = 0; index < edit.added().size(); ++index) {
    const Node& node = edit.added()[index];
    if (!effect.isNeeded[index]) continue;
    try {
      for (size_t i = 0; std::optional<Shape>& shape : infer(shapes, node)) {
        const TensorId output = node.outputs[i++];
        if (output >= edit.firstNewTensor()) {
          note(shapes, output, std::move(shape));
        } else if (output != kNoTensor && !agree(shape, shapeIn(shapes, output))) {
          return false;
        }
      }
    } catch (const Error&) {
      return false;
    }
  }
  return std::ranges::all_of(edit.forwards(), [&](const auto& forward) {
    return agree(shapeIn(shapes, forward.first), shapeIn(shapes, forward.second));
  });
}

std::string Resizings::brokenBy(const Edit& edit, const Edit::Effect& effect) {
  for (Resizing& resizing : resizings_) {
    if (!survives(resizing.shapes, edit, effect)) return resizing.name;
  }
  return {};
}

}  // namespace cs

#include "core/analysis/tensor_layout.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

constexpr size_t kMostVisited = 512;

bool isOneOf(Op code, std::initializer_list<Op> codes) {
  return std::ranges::count(codes, code) > 0;
}

/// The layout that the operator demands of this operand or result, if it has the layout's rank.
std::optional<AxisLayout> demandedLayout(const Node& node, TensorId tensor) {
  using enum Op;
  if (tensor == node.input(1)) {
    if (isOneOf(node.code, {Conv2D, TransposeConv})) return AxisLayout::OHWI;
    if (node.code == DepthwiseConv2D) return AxisLayout::OneHWC;
    if (node.code == FullyConnected) return AxisLayout::HW;
  }
  const Category category = operatorOf(node).category;
  const bool isSpatial =
      category == Category::Convolution || category == Category::Pooling ||
      isOneOf(node.code, {ResizeBilinear, ResizeNearestNeighbor, DepthToSpace, SpaceToDepth,
                          InstanceNorm, LocalResponseNormalization});
  return isSpatial ? std::optional(AxisLayout::NHWC) : std::nullopt;
}

bool keepsAxes(const Node& node) {
  using enum Op;
  const Category category = operatorOf(node).category;
  return category == Category::Activation || category == Category::Arithmetic ||
         category == Category::Logic || category == Category::Conversion ||
         category == Category::Reduction || category == Category::Normalization ||
         isOneOf(node.code, {Concatenation, Pad, Padv2, MirrorPad, Slice, StridedSlice, Split,
                             SplitV, Tile, Densify});
}

class Search {
 public:
  Search(const ModelFacts& facts, TensorRef start)
      : facts_(facts), graph_(start.graph), identity_(facts.shownType(start).rank()) {
    std::iota(identity_.begin(), identity_.end(), 0);
    visit(start.tensor, identity_);
  }

  StoredLayout run() {
    const Topology& topology = facts_.topology(graph_);
    for (size_t i = 0; i < found_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      const Found at = found_[i];
      const std::span<const NodeId> readers = topology.readers(at.tensor);
      std::vector<NodeId> nodes(readers.begin(),
                                readers.begin() + std::min(readers.size(), kMostVisited));
      if (topology.producer(at.tensor) != kNoNode)
        nodes.insert(nodes.begin(), topology.producer(at.tensor));
      for (const NodeId id : nodes) {
        const Node& node = facts_.node({graph_, id});
        if (const StoredLayout stored = layoutFrom(node, at); stored.layout) return stored;
        spread(node, at);
      }
    }
    return identity_.size() == 2 ? StoredLayout{AxisLayout::HW} : StoredLayout();
  }

 private:
  /// Axis i of the tensor is axis order[i] of the one that the search started from.
  struct Found {
    TensorId tensor;
    Ints order;
  };

  Shape shapeOf(TensorId tensor) const {
    return facts_.graph(graph_).hasTensor(tensor) ? facts_.shownType({graph_, tensor}).shape
                                                  : Shape();
  }

  void visit(TensorId tensor, const Ints& order) {
    if (found_.size() < kMostVisited && !order.empty() && shapeOf(tensor).size() == order.size() &&
        std::ranges::count(found_, tensor, &Found::tensor) == 0) {
      found_.push_back({tensor, order});
    }
  }

  StoredLayout layoutFrom(const Node& node, const Found& at) const {
    const std::optional<AxisLayout> demanded = demandedLayout(node, at.tensor);
    if (!demanded || rankOf(*demanded) != std::ssize(at.order)) return {};
    for (const AxisLayout own : layoutsOf(domainOf(*demanded))) {
      if (permutationBetween(own, *demanded) != at.order) continue;
      const Shape input = shapeOf(node.input(0));
      const bool multiplies = own == AxisLayout::OneHWC && input.size() == 4 && input[3] > 0;
      return {own, multiplies ? shapeOf(at.tensor)[3] / input[3] : 1};
    }
    return {};
  }

  void spread(const Node& node, const Found& at) {
    if (keepsAxes(node)) {
      for (const TensorId tensor : node.inputs) visit(tensor, at.order);
      for (const TensorId tensor : node.outputs) visit(tensor, at.order);
    }
    const Ints permutation = node.code == Op::Transpose ? permutationOf(node) : Ints();
    if (permutation.empty()) return;
    if (at.tensor == node.input(0)) return visit(node.output(), permuted(at.order, permutation));
    Ints order(at.order.size());
    for (size_t axis = 0; axis < order.size(); ++axis) order[permutation[axis]] = at.order[axis];
    visit(node.input(0), order);
  }

  /// Empty if it is not known before a run, or is none.
  Ints permutationOf(const Node& transpose) const {
    const TensorId id = transpose.input(1);
    if (shapeOf(id) != Shape{std::ssize(identity_)} || !facts_.isConstant({graph_, id})) return {};
    try {
      Ints axes = integersOf(decodeConstant(facts_.graph(graph_), id));
      return std::ranges::is_permutation(axes, identity_) ? axes : Ints();
    } catch (const Error&) {
      return {};
    }
  }

  const ModelFacts& facts_;
  int32_t graph_;
  Ints identity_;
  std::vector<Found> found_;
};

}  // namespace

StoredLayout inferLayout(const ModelFacts& facts, TensorRef tensor) {
  return Search(facts, tensor).run();
}

}  // namespace cs

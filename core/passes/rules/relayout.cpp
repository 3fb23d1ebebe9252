#include "core/passes/rules/relayout.h"

#include <algorithm>
#include <numeric>

#include "core/ir/convert.h"

namespace cs::passes {
namespace {

/// What an operator knows about axes, beside its data.
enum class AxisUse : uint8_t { None, Elementwise, Join, Split, Pad, Reduce, Slice };

AxisUse axisUseOf(const Node& node) {
  switch (node.code) {
    case Op::Concatenation: return AxisUse::Join;
    case Op::Split:
    case Op::SplitV: return AxisUse::Split;
    case Op::Pad:
    case Op::Padv2:
    case Op::MirrorPad: return AxisUse::Pad;
    case Op::Mean:
    case Op::Sum:
    case Op::ReduceMax:
    case Op::ReduceMin: return AxisUse::Reduce;
    case Op::Slice: return AxisUse::Slice;
    default: return isElementwise(node) ? AxisUse::Elementwise : AxisUse::None;
  }
}

/// The operands that have a layout, unlike axes and paddings. Constants are among them.
std::vector<size_t> dataOperandsOf(const Node& node) {
  const AxisUse use = axisUseOf(node);
  if (use != AxisUse::Elementwise && use != AxisUse::Join)
    return {node.code == Op::Split ? 1U : 0U};
  std::vector<size_t> all(node.inputs.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Permutes the entries of a constant that has one for each axis.
void permuteEntries(Edit& edit, TensorId& operand, const Ints& encode) {
  operand = edit.constant(compute(Op::Gather, {edit.graph().value(operand), int32List(encode)}),
                          "permuted");
}

Ints renumberAxes(Edit& edit, TensorId& operand, const Ints& decode) {
  Ints axes = permuted(decode, axesOf(edit.graph(), operand, std::ssize(decode)));
  operand = edit.constant(int32List(axes).reshaped(edit.type(operand).shape), "axes");
  return axes;
}

/// The permutation of the axes that are left when those in `gone` have been reduced away.
Ints withoutAxes(Ints permutation, const Ints& gone) {
  std::erase_if(permutation, [&](int64_t axis) { return std::ranges::count(gone, axis) > 0; });
  Ints ranks;
  for (const int64_t axis : permutation)
    ranks.push_back(
        std::ranges::count_if(permutation, [&](int64_t other) { return other < axis; }));
  return ranks;
}

struct Relaid {
  std::vector<TensorId> outputs;
  /// The permutation that makes each of them what the operator gave before.
  Ints decode;
};

/// By tensor, the one with its value in the new layout.
using Encodes = std::unordered_map<TensorId, TensorId>;

/// Adds the node's successor in the layout that `encode` leads to.
Relaid relay(Edit& edit, const RewriterNode& node, const Ints& encode, Encodes& encodes) {
  RewriterNode moved = node;
  Ints decode = inverseOf(encode);
  for (const size_t index : dataOperandsOf(node)) {
    const TensorId id = node.inputs[index];
    if (!encodes.contains(id)) encodes[id] = transposed(edit, id, encode);
    moved.inputs[index] = encodes[id];
  }
  switch (axisUseOf(node)) {
    case AxisUse::Join: {
      auto options = node.options.as<ConcatenationOptions>();
      require(std::abs(options.axis) <= std::ssize(decode), "the axis does not fit the rank");
      options.axis = static_cast<int32_t>(decode[(options.axis + decode.size()) % decode.size()]);
      moved.options = Options::of(options);
      break;
    }
    case AxisUse::Split:
      renumberAxes(edit, moved.inputs[node.code == Op::Split ? 0 : 2], decode);
      break;
    case AxisUse::Pad: permuteEntries(edit, moved.inputs[1], encode); break;
    case AxisUse::Slice:
      permuteEntries(edit, moved.inputs[1], encode);
      permuteEntries(edit, moved.inputs[2], encode);
      break;
    case AxisUse::Reduce: {
      const Ints axes = renumberAxes(edit, moved.inputs[1], decode);
      if (!node.options.as<ReducerOptions>().keepDims) decode = withoutAxes(decode, axes);
      break;
    }
    case AxisUse::Elementwise:
    case AxisUse::None: break;
  }
  return {edit.addWithOutputs(std::move(moved), node.outputs), decode};
}

/// Like `transposed`, but by a RESHAPE where that does the same.
TensorId decoded(Edit& edit, TensorId id, const Ints& decode) {
  const Shape shape = edit.graph().shape(id);
  const bool isReshape = !std::ranges::is_sorted(decode) && keepsElementOrder(shape, decode) &&
                         std::ranges::count(shape, -1) <= 1;
  return isReshape ? edit.add(reshape(edit, id, permuted(shape, decode)))
                   : transposed(edit, id, decode);
}

/// The operators that are connected through tensors in the layout after a TRANSPOSE.
class Region {
 public:
  Region(const Rewriter& graph, const RewriterNode& entry)
      : graph_(graph), decode_(*permutationOf(graph, &entry)) {
    for (reach(entry.output()); !pending_.empty();) {
      const TensorId id = pending_.back();
      pending_.pop_back();
      const RewriterNode* source = graph.producer(id);
      if (permutationOf(graph, source) == decode_) {
        entries.push_back(source->id);
      } else if (!source || !join(*source)) {
        continue;
      }
      for (const RewriterNode* reader : graph.readers(id)) join(*reader);
    }
  }

  bool contains(const RewriterNode* node) const { return node && members_.contains(node->id); }

  /// Whether more than the region and TRANSPOSEs, which can be merged, need this result of it.
  bool escapes(TensorId id) const {
    return graph_.isPinned(id) ||
           std::ranges::any_of(graph_.readers(id), [&](const RewriterNode* reader) {
             return !contains(reader) && !permutationOf(graph_, reader);
           });
  }

  /// Whether a TRANSPOSE of this result leads back into the region.
  bool reenters(TensorId id) const {
    return std::ranges::any_of(graph_.readers(id), [&](const RewriterNode* reader) {
      return reader->code == Op::Transpose && reached_.contains(reader->output());
    });
  }

  /// At most how many TRANSPOSEs go if it moves. Most regions gain nothing, and this shows it
  /// without a draft.
  int64_t mostSaved() const {
    int64_t saved = 0;
    for (const TensorId id : reached_) {
      const RewriterNode* source = graph_.producer(id);
      if (!contains(source)) {
        saved += permutationOf(graph_, source) ? 1 : -1;
        continue;
      }
      for (const RewriterNode* reader : graph_.readers(id)) saved += reader->code == Op::Transpose;
      saved -= escapes(id) &&
               !keepsElementOrder(permuted(graph_.shape(id), inverseOf(decode_)), decode_);
    }
    return saved;
  }

  /// With producers before their readers.
  std::vector<const RewriterNode*> sorted() const {
    std::unordered_map<NodeId, int64_t> waiting;
    std::vector<const RewriterNode*> ready;
    for (const RewriterNode* node : nodes_) {
      waiting[node->id] = std::ranges::count_if(
          node->inputs, [&](TensorId id) { return contains(graph_.producer(id)); });
      if (waiting[node->id] == 0) ready.push_back(node);
    }
    for (size_t next = 0; next < ready.size(); ++next) {
      for (const TensorId output : ready[next]->outputs) {
        for (const RewriterNode* reader : graph_.readers(output)) {
          if (!contains(reader)) continue;
          waiting[reader->id] -= std::ranges::count(reader->inputs, output);
          if (waiting[reader->id] == 0) ready.push_back(reader);
        }
      }
    }
    return ready;
  }

  std::vector<NodeId> entries;

 private:
  void reach(TensorId id) {
    if (!graph_.isConstant(id) && graph_.type(id).rank() == std::ssize(decode_) &&
        reached_.insert(id).second)
      pending_.push_back(id);
  }

  bool join(const RewriterNode& node) {
    if (contains(&node)) return true;
    if (!canChangeLayout(graph_, node, std::ssize(decode_))) return false;
    members_.insert(node.id);
    nodes_.push_back(&node);
    for (const size_t index : dataOperandsOf(node)) reach(node.inputs[index]);
    for (const TensorId output : node.outputs) reach(output);
    return true;
  }

  const Rewriter& graph_;
  Ints decode_;
  std::vector<const RewriterNode*> nodes_;
  std::unordered_set<NodeId> members_;
  std::unordered_set<TensorId> reached_;
  std::vector<TensorId> pending_;
};

}  // namespace

bool canChangeLayout(const Rewriter& graph, const RewriterNode& node, int64_t rank) {
  if (axisUseOf(node) == AxisUse::None || !graph.problem(node.id).empty() ||
      !isPure(graph.graph(), node))
    return false;
  const std::vector<size_t> data = dataOperandsOf(node);
  bool isComputed = false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const TensorId id = node.inputs[i];
    if (id == kNoTensor || graph.type(id).isPerChannel()) return false;
    const bool fits = graph.isConstant(id)
                          ? graph.type(id).rank() <= rank
                          : graph.type(id).rank() == rank && std::ranges::binary_search(data, i);
    if (!fits) return false;
    isComputed |= !graph.isConstant(id);
  }
  return isComputed && std::ranges::all_of(node.outputs, [&](TensorId id) {
           return id != kNoTensor && !graph.type(id).isPerChannel() &&
                  (graph.type(id).rank() == rank || axisUseOf(node) == AxisUse::Reduce);
         });
}

void relayRoot(Edit& edit, const Ints& encode) {
  Encodes encodes;
  const Relaid relaid = relay(edit, edit.root(), encode, encodes);
  for (size_t i = 0; i < relaid.outputs.size(); ++i)
    edit.forward(edit.root().outputs[i], transposed(edit, relaid.outputs[i], relaid.decode));
}

bool relayRegion(Edit& edit, std::unordered_set<NodeId>& entries) {
  const Rewriter& graph = edit.graph();
  const Region region(graph, edit.root());
  entries.insert(region.entries.begin(), region.entries.end());
  if (region.mostSaved() <= 0) return false;
  const Ints encode = inverseOf(*permutationOf(graph, &edit.root()));
  Encodes encodes;
  for (const RewriterNode* node : region.sorted()) {
    const Relaid relaid = relay(edit, *node, encode, encodes);
    for (size_t i = 0; i < relaid.outputs.size(); ++i) {
      const TensorId old = node->outputs[i];
      if (relaid.decode.size() == encode.size()) encodes[old] = relaid.outputs[i];
      for (const RewriterNode* reader : graph.readers(old)) {
        const std::optional<Ints> next = permutationOf(graph, reader);
        if (!next) continue;
        edit.cancel(*reader);
        edit.remove(*reader);
        edit.forward(reader->output(),
                     decoded(edit, relaid.outputs[i], permuted(relaid.decode, *next)));
      }
      if (relaid.decode.size() != encode.size() || region.escapes(old) || region.reenters(old))
        edit.forward(old, decoded(edit, relaid.outputs[i], relaid.decode));
    }
    edit.remove(*node);
  }
  return true;
}

}  // namespace cs::passes

#include "core/passes/edit.h"

#include <algorithm>
#include <utility>

#include "core/base/sort_unique.h"
#include "core/base/text.h"
#include "core/ir/buffer.h"
#include "core/ir/constant.h"
#include "core/ops/op_view.h"

namespace cs {
namespace {

using Aliases = std::unordered_map<TensorId, TensorId>;
using Origins = std::vector<uint32_t>;

/// Stands in for unknown dimensions, to see which of a result's follow them. Many strides and
/// block sizes divide it.
constexpr int64_t kOtherSize = 240;

TensorId resolve(const Aliases& aliases, TensorId id) {
  for (auto next = aliases.find(id); next != aliases.end(); next = aliases.find(id))
    id = next->second;
  return id;
}

Shape signatureOf(const Rewriter& rewriter, const Node& node, size_t output, const Shape& shape) {
  Shape signature(shape.size(), -1);
  try {
    const Shape other = rewriter.infer(node, kOtherSize)[output].shape;
    for (size_t axis = 0; axis < shape.size() && other.size() == shape.size(); ++axis) {
      if (other[axis] == shape[axis]) signature[axis] = shape[axis];
    }
  } catch (const Error&) {
    // The rule takes only some sizes, so no dimension is shown to be fixed.
    return signature;
  }
  return signature == shape ? Shape() : signature;
}

bool hasFixedOperands(const Rewriter& rewriter, const Node& node) {
  return std::ranges::all_of(
      node.inputs, [&](TensorId id) { return id == kNoTensor || rewriter.hasFixedShape(id); });
}

/// Copies the shorter list, so that a long chain of merges stays linear.
void absorb(Origins& into, Origins from) {
  if (from.size() > into.size()) std::swap(into, from);
  into.insert(into.end(), from.begin(), from.end());
}

Origins tidyCopy(Origins& origins) {
  sortUnique(origins);
  return origins;
}

}  // namespace

void declareResults(Rewriter& rewriter, Node& node, std::vector<Tensor> results) {
  node.outputs.clear();
  for (Tensor& result : results) {
    result.hasRank = true;
    node.outputs.push_back(rewriter.addTensor(std::move(result), true));
  }
  if (!operatorOf(node).infer) return;
  Types types;
  try {
    types = rewriter.infer(node);
  } catch (const UnknownUntilRun&) {
    fail("the shape of the new {} would depend on a run", operatorName(node));
  }
  const bool isFixed = hasFixedOperands(rewriter, node);
  for (size_t i = 0; i < types.size(); ++i) {
    Shape signature = isFixed ? Shape() : signatureOf(rewriter, node, i, types[i].shape);
    rewriter.declareComputed(node.outputs[i], std::move(types[i]), std::move(signature), isFixed);
  }
}

/// Counts uses as they would be after the edit, to find what dies with it.
class Edit::Simulation {
 public:
  explicit Simulation(const Edit& edit)
      : edit_(edit),
        graph_(edit.rewriter_),
        aliases_(edit.forwards_.begin(), edit.forwards_.end()) {
    effect.isNeeded.assign(edit.added_.size(), true);
    for (size_t i = 0; i < edit.added_.size(); ++i) {
      count(edit.added_[i], +1);
      for (const TensorId output : edit.added_[i].outputs) writers_[output] = i;
    }
    for (const auto& [old, value] : edit.forwards_) {
      extraUses_[resolve(aliases_, old)] += graph_.uses(old);
      extraUses_[old] -= graph_.uses(old);
      pending_.push_back(old);
    }
    for (TensorId id = edit.firstTensor_; graph_.graph().hasTensor(id); ++id) {
      effect.constantBytes += bytesOf(id);
      pending_.push_back(id);
    }
    for (const NodeId id : edit.replaced_) remove(*graph_.node(id));
    while (!pending_.empty()) {
      const TensorId id = pending_.back();
      pending_.pop_back();
      if (isUnused(id) && dropped_.insert(id).second) drop(id);
    }
    findMergedOutputs();
  }

  Effect effect;

 private:
  int64_t bytesOf(TensorId id) const {
    const Tensor& tensor = graph_.graph().tensors[id];
    return tensor.data ? tensor.data->size() : 0;
  }
  bool isUnused(TensorId id) { return id == kNoTensor || graph_.uses(id) + extraUses_[id] == 0; }

  void count(const Node& node, int change) {
    effect.operators += change;
    effect.transposes += node.code == Op::Transpose ? change : 0;
    for (const TensorId input : node.inputs) {
      if (input == kNoTensor) continue;
      extraUses_[resolve(aliases_, input)] += change;
      if (change < 0) pending_.push_back(resolve(aliases_, input));
    }
  }

  void remove(const RewriterNode& node) {
    if (!removed_.insert(node.id).second) return;
    effect.removed.push_back(node.id);
    count(node, -1);
  }

  void drop(TensorId id) {
    effect.constantBytes -= bytesOf(id);
    const auto isIdle = [&](const Node& node) {
      return std::ranges::all_of(node.outputs, [&](TensorId output) { return isUnused(output); });
    };
    if (const auto writer = writers_.find(id); writer != writers_.end()) {
      if (!effect.isNeeded[writer->second] || !isIdle(edit_.added_[writer->second])) return;
      effect.isNeeded[writer->second] = false;
      count(edit_.added_[writer->second], -1);
    } else if (const RewriterNode* source = graph_.producer(id)) {
      if (graph_.canRemove(*source) && isIdle(*source)) remove(*source);
    }
  }

  void findMergedOutputs() {
    std::unordered_set<TensorId> named;
    for (const auto& forward : edit_.forwards_) {
      const TensorId value = resolve(aliases_, forward.first);
      if (!graph_.isOutput(forward.first) || graph_.isConstant(value)) continue;
      if (graph_.isPinned(value) || !named.insert(value).second)
        effect.mergedOutputs.push_back(forward.first);
    }
  }

  const Edit& edit_;
  const Rewriter& graph_;
  Aliases aliases_;
  std::unordered_map<TensorId, int64_t> extraUses_;
  std::unordered_map<TensorId, size_t> writers_;
  std::unordered_set<NodeId> removed_;
  std::unordered_set<TensorId> dropped_;
  std::vector<TensorId> pending_;
};

Edit::Edit(Rewriter& rewriter, const RewriterNode& root)
    : rewriter_(rewriter),
      root_(root),
      firstTensor_(static_cast<TensorId>(rewriter.graph().tensors.size())) {}

Edit::~Edit() {
  if (!isApplied_) rewriter_.dropTensorsFrom(firstTensor_);
}

std::string Edit::nameFor(const RewriterNode& node, std::string_view role) const {
  const RewriterNode& namesake = node.id == kNoNode ? root_ : node;
  return fmt::format("{}/{}", nodeName(rewriter_.graph(), namesake), role);
}

TensorId Edit::constant(const Value& value, std::string_view role) {
  return rewriter_.addTensor(makeConstant(nameFor(root_, role), value));
}

TensorId Edit::add(RewriterNode node, TensorId like) {
  return addWithOutputs(std::move(node), {like})[0];
}

std::vector<TensorId> Edit::addWithOutputs(RewriterNode node, const std::vector<TensorId>& likes) {
  std::vector<Tensor> results(likes.size());
  for (size_t i = 0; i < likes.size(); ++i) {
    if (likes[i] != kNoTensor) results[i].type = type(likes[i]).withShape({});
  }
  return addWithResults(std::move(node), std::move(results));
}

std::vector<TensorId> Edit::addWithResults(RewriterNode node, std::vector<Tensor> results) {
  for (Tensor& result : results) {
    if (result.name.empty()) result.name = nameFor(node, lowerCase(operatorName(node)));
  }
  declareResults(rewriter_, node, std::move(results));
  return added_.emplace_back(std::move(node)).outputs;
}

const RewriterNode* Edit::draftedWriter(TensorId id) const {
  const auto writer = std::ranges::find_if(
      added_, [&](const Node& node) { return std::ranges::count(node.outputs, id) > 0; });
  return writer == added_.end() ? nullptr : &*writer;
}

void Edit::requireFits(TensorId old, const TensorType& type, const Shape& shape) const {
  const Shape wanted = rewriter_.shape(old);
  const bool isRankUnknown = wanted.empty() && !rewriter_.hasFixedShape(old);
  const auto agree = [](int64_t a, int64_t b) { return a == b || a < 0 || b < 0; };
  if (!isRankUnknown && !std::ranges::equal(wanted, shape, agree))
    fail("the result would have shape {}, not {}", formatShape(shape), formatShape(wanted));
  require(sameEncoding(rewriter_.type(old), type),
          "the result would have another element type or quantization");
}

void Edit::replace(const RewriterNode& old, RewriterNode fresh) {
  fresh.outputs = old.outputs;
  if (operatorOf(fresh).infer && rewriter_.hasFixedShape(old.output()) &&
      hasFixedOperands(rewriter_, fresh)) {
    for (size_t i = 0; const TensorType& type : rewriter_.infer(fresh))
      requireFits(old.outputs[i++], type, type.shape);
  }
  if (std::ranges::count(replaced_, old.id) > 0)
    std::erase_if(added_, [&](const Node& earlier) { return earlier.outputs == old.outputs; });
  added_.push_back(std::move(fresh));
  remove(old);
}

void Edit::forward(TensorId old, TensorId value) {
  requireFits(old, type(value), rewriter_.shape(value));
  forwards_.emplace_back(old, value);
}

const Edit::Effect& Edit::effect() {
  if (!effect_) effect_ = Simulation(*this).effect;
  return *effect_;
}

/// A node has the origins of the one it succeeds, or else the root's. All share those of the nodes
/// that go without a successor.
std::vector<Origins> Edit::takeOrigins(const Effect& effect) {
  const std::unordered_set<NodeId> removed(effect.removed.begin(), effect.removed.end());
  const auto sourceOf = [&](size_t i) { return added_[i].id == kNoNode ? root_.id : added_[i].id; };
  std::unordered_map<NodeId, int64_t> heirs;
  int64_t left = 0;
  for (size_t i = 0; i < added_.size(); ++i) {
    if (!effect.isNeeded[i]) continue;
    ++heirs[sourceOf(i)];
    ++left;
  }
  Origins shared;
  for (const NodeId id : effect.removed) {
    if (!heirs.contains(id) && !cancelled_.contains(id))
      absorb(shared, std::move(rewriter_.origins(id)));
  }
  std::vector<Origins> origins(added_.size());
  for (size_t i = 0; i < added_.size(); ++i) {
    if (!effect.isNeeded[i]) continue;
    Origins& own = rewriter_.origins(sourceOf(i));
    const bool isLastHeir = --heirs[sourceOf(i)] == 0 && removed.contains(sourceOf(i));
    origins[i] = isLastHeir ? std::move(own) : tidyCopy(own);
    absorb(origins[i], --left == 0 ? std::exchange(shared, {}) : tidyCopy(shared));
  }
  return origins;
}

void Edit::applyForwards() {
  Aliases aliases;
  for (const auto& [old, given] : forwards_) {
    const TensorId value = resolve(aliases, given);
    // The old tensor stays where it can, since it has the name that users know.
    const bool keepsOld = value >= firstTensor_ || rewriter_.isOutput(old);
    if (keepsOld && rewriter_.isConstant(value)) {
      Tensor constant = rewriter_.graph().tensors[value];
      constant.name = rewriter_.graph().tensors[old].name;
      rewriter_.declare(old, std::move(constant));
    } else if (keepsOld && rewriter_.producer(value) && !rewriter_.isPinned(value)) {
      rewriter_.redirectProducer(value, old);
      rewriter_.merge(value, old);
      aliases[value] = old;
    } else {
      rewriter_.merge(old, value);
      aliases[old] = value;
    }
  }
}

void Edit::apply(const Effect& effect) {
  isApplied_ = true;
  std::vector<Origins> origins = takeOrigins(effect);
  std::vector<TensorId> doubtful;
  for (const NodeId id : effect.removed) {
    std::ranges::copy_if(rewriter_.node(id)->inputs, std::back_inserter(doubtful),
                         [&](TensorId input) { return rewriter_.isConstant(input); });
    rewriter_.remove(id);
  }
  for (size_t i = 0; i < added_.size(); ++i) {
    if (!effect.isNeeded[i]) continue;
    const NodeId anchor = added_[i].id == kNoNode ? root_.id : added_[i].id;
    rewriter_.origins(rewriter_.insert(std::move(added_[i]), anchor)) = std::move(origins[i]);
  }
  applyForwards();
  for (const auto& [old, value] : forwards_) doubtful.push_back(value);
  for (const TensorId id : doubtful) rewriter_.removeIfUnused(id);
}

}  // namespace cs

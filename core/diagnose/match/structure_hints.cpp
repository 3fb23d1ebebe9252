#include "core/diagnose/match/structure_hints.h"

#include <algorithm>

#include "core/diagnose/match/likeness.h"
#include "core/ir/constant.h"

namespace cs {
namespace {

using Trust = Hint::Trust;

/// Among more siblings than this, structure says little, and looking would take quadratic time.
constexpr size_t kCrowd = 64;

int64_t indexOf(const std::vector<TensorId>& ids, TensorId id) {
  return std::ranges::find(ids, id) - ids.begin();
}

bool adapts(const Node& node) { return operatorOf(node).has(Trait::Adapts); }

int64_t weightCount(const DataFlow& flow, const Node& node) {
  const TensorId weights = weightsOf(flow, node);
  return weights == kNoTensor ? 0 : flow.typeOf(weights).count();
}

}  // namespace

TensorId weightsOf(const DataFlow& flow, const Node& node) {
  const TensorId operand = node.input(operatorOf(node).find(OperandKind::Weights));
  if (!flow.graph().hasTensor(operand) || flow.varies(operand)) return kNoTensor;
  const TensorId stored = flow.beforeEncoding(operand);
  return flow.graph().tensors[stored].data ? stored : kNoTensor;
}

StructureHints::StructureHints(const DataFlow& ours, const DataFlow& theirs)
    : ours_(ours), theirs_(theirs) {
  for (const Node& node : theirs.graph().nodes) {
    if (theirs.varies(node.output())) weighted_[weightCount(theirs, node)].push_back(&node);
  }
  weighted_.erase(0);
}

std::vector<TensorId> StructureHints::reachOf(TensorId theirs) const {
  constexpr size_t kFarthest = 16;
  std::vector<TensorId> reach{theirs};
  const auto add = [&](TensorId id) {
    if (reach.size() < kFarthest && theirs_.varies(id) && std::ranges::count(reach, id) == 0)
      reach.push_back(id);
  };
  add(theirs_.source(theirs));
  for (const TensorId id : theirs_.fusableTail(theirs)) add(id);
  // The list grows as it is walked.
  for (size_t walked = 0; walked < reach.size();) {
    const TensorId id = reach[walked++];
    const std::span<const NodeId> readers = theirs_.topology().readers(id);
    for (const NodeId reader : readers.first(std::min(readers.size(), kCrowd))) {
      const Node& node = theirs_.graph().nodes[reader];
      if (adapts(node) && node.input(0) == id) add(node.output());
    }
  }
  return reach;
}

/// `known` are the counterparts of the operands of `own`.
Trust StructureHints::trustIn(const Node& own, const Node& other,
                              const std::vector<TensorId>& known) const {
  const auto sourcesOf = [&](std::vector<TensorId> ids) {
    for (TensorId& id : ids) id = theirs_.source(id);
    std::ranges::sort(ids);
    return ids;
  };
  const std::vector<TensorId> operands = theirs_.dataInputs(other);
  const bool readsTheSame = sourcesOf(operands) == sourcesOf(known);
  if (other.code != own.code)
    return readsTheSame && !adapts(own) && !adapts(other) ? Trust::Slight : Trust::None;
  if (adapts(own)) return operands == known ? Trust::Fair : Trust::None;
  if (operands.size() != known.size()) return Trust::None;
  if (weightCount(ours_, own) != weightCount(theirs_, other))
    return readsTheSame ? Trust::Slight : Trust::None;
  return readsTheSame ? Trust::Twin : known.size() == 1 ? Trust::Slight : Trust::None;
}

void StructureHints::addOutputs(TensorId tensor, std::vector<Hint>& hints) const {
  const std::vector<TensorId>& outputs = theirs_.graph().outputs;
  if (!ours_.topology().isOutput(tensor)) return;
  const int64_t place = indexOf(ours_.graph().outputs, tensor);
  if (outputs.size() == 1 && ours_.graph().outputs.size() == 1) {
    hints.push_back({outputs[0], PairedBy::Structure, Trust::Twin});
    return;
  }
  // Converters reorder several outputs.
  for (int64_t i = 0; i < std::ssize(outputs); ++i) {
    if (i == place || outputs.size() <= kCrowd)
      hints.push_back({outputs[i], PairedBy::Structure, i == place ? Trust::Fair : Trust::Slight});
  }
}

std::vector<Hint> StructureHints::of(TensorId tensor, const Counterparts& counterparts) const {
  std::vector<Hint> hints;
  addOutputs(tensor, hints);
  const Node& own = *ours_.producer(tensor);
  std::vector<TensorId> known;
  for (const TensorId id : ours_.dataInputs(own)) {
    known.push_back(counterparts[id] >= 0 ? counterparts[id] : counterparts[ours_.source(id)]);
    if (known.back() < 0) return hints;
  }
  if (known.empty()) return hints;
  for (const TensorId operand : reachOf(known[0])) {
    const std::span<const NodeId> readers = theirs_.topology().readers(operand);
    if (readers.size() > kCrowd) continue;
    for (const NodeId reader : readers) {
      const Node& other = theirs_.graph().nodes[reader];
      const TensorId result = other.output(indexOf(own.outputs, tensor));
      if (theirs_.varies(result))
        hints.push_back({result, PairedBy::Structure, trustIn(own, other, known)});
    }
  }
  return hints;
}

std::vector<Hint> StructureHints::byWeights(TensorId tensor) const {
  const Node& own = *ours_.producer(tensor);
  const auto alike = weighted_.find(weightCount(ours_, own));
  if (alike == weighted_.end() || alike->second.size() > kCrowd || tensor != own.output())
    return {};
  const Value weights = decodeConstant(ours_.graph(), weightsOf(ours_, own));
  std::vector<Hint> hints;
  for (const Node* other : alike->second) {
    const std::optional<Likeness> likeness =
        likenessOf(weights, {"", decodeConstant(theirs_.graph(), weightsOf(theirs_, *other))});
    if (likeness && likeness->isTelling())
      hints.push_back({other->output(), PairedBy::Weights, Trust::Fair});
  }
  return hints;
}

}  // namespace cs

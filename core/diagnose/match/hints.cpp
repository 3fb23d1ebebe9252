#include "core/diagnose/match/hints.h"

#include <algorithm>

#include "core/analysis/model_facts.h"

namespace cs {
namespace {

std::vector<Shape> constantShapes(const DataFlow& flow, const Node& node) {
  std::vector<Shape> shapes;
  for (const TensorId id : node.inputs) {
    if (flow.graph().hasTensor(id) && !flow.varies(id))
      shapes.push_back(flow.graph().tensors[id].type.shape);
  }
  return shapes;
}

int64_t indexOf(const std::vector<TensorId>& ids, TensorId id) {
  return std::ranges::find(ids, id) - ids.begin();
}

}  // namespace

Hints::Hints(const PairingRequest& request)
    : request_(request),
      byName_(request.plain.size(), -1),
      byOrigin_(request.plain.size(), -1),
      isNamed_(request.reference.tensors.size()) {
  matchNames();
  const DataFlow* theirs = request.referenceFlow;
  if (!theirs) return;
  matchOrigins();
  for (const Node& node : theirs->graph().nodes) {
    std::vector<TensorId> sources = theirs->dataInputs(node);
    for (TensorId& id : sources) id = theirs->source(id);
    std::ranges::sort(sources);
    if (!sources.empty()) readers_[sources].push_back(&node);
  }
}

void Hints::matchNames() {
  struct Bearers {
    std::vector<TensorId> ours;
    std::vector<int32_t> theirs;
  };
  const std::vector<ReferenceTensor>& tensors = request_.reference.tensors;
  enum class Spelling : uint8_t { Exact, AsFile, AsWordInLog };
  for (const Spelling spelling : {Spelling::Exact, Spelling::AsFile, Spelling::AsWordInLog}) {
    const auto keyOf = [&](const std::string& name) {
      return spelling == Spelling::Exact ? name : nameKey(name);
    };
    std::map<std::string, Bearers> names;
    for (const TensorId id : request_.flow.computed()) {
      if (byName_[id] < 0) names[keyOf(request_.flow.graph().tensors[id].name)].ours.push_back(id);
    }
    for (int32_t i = 0; i < std::ssize(tensors); ++i) {
      if (!tensors[i].value || isNamed_[i]) continue;
      if (spelling != Spelling::AsWordInLog) {
        names[keyOf(tensors[i].name)].theirs.push_back(i);
      } else if (tensors[i].isPrinted()) {
        for (const std::string& key : wordKeys(tensors[i].name)) names[key].theirs.push_back(i);
      }
    }
    for (const auto& [name, bearers] : names) {
      if (name.empty() || bearers.ours.size() != 1 || bearers.theirs.size() != 1 ||
          isNamed_[bearers.theirs[0]])
        continue;
      byName_[bearers.ours[0]] = bearers.theirs[0];
      isNamed_[bearers.theirs[0]] = true;
    }
  }
}

void Hints::matchOrigins() {
  const auto originNames = [](const DataFlow& flow, TensorId tensor) {
    std::vector<std::string> names;
    const Node& node = *flow.producer(tensor);
    for (const uint32_t origin : node.origins) {
      const std::string_view name = nameOfOrigin(flow.model(), origin);
      if (node.output() == tensor && !name.empty()) names.emplace_back(name);
    }
    return names;
  };
  // Where operators were fused or split, the last of each side gives the common result.
  const DataFlow& theirs = *request_.referenceFlow;
  std::map<std::string, int64_t> lastDoing;
  for (int64_t i = 0; i < std::ssize(theirs.computed()); ++i) {
    for (const std::string& name : originNames(theirs, theirs.computed()[i])) lastDoing[name] = i;
  }
  std::map<int64_t, TensorId> lastGiving;
  for (const TensorId id : request_.flow.computed()) {
    int64_t last = -1;
    for (const std::string& name : originNames(request_.flow, id)) {
      if (const auto found = lastDoing.find(name); found != lastDoing.end())
        last = std::max(last, found->second);
    }
    if (last >= 0) lastGiving[last] = id;
  }
  for (const auto& [position, id] : lastGiving) {
    if (theirs.computed()[position] != byName_[id]) byOrigin_[id] = theirs.computed()[position];
  }
}

std::vector<Hints::Hint> Hints::of(TensorId tensor,
                                   const std::vector<int32_t>& counterparts) const {
  const DataFlow& ours = request_.flow;
  const DataFlow* theirs = request_.referenceFlow;
  const Node& node = *ours.producer(tensor);
  std::vector<Hint> hints;
  if (byOrigin_[tensor] >= 0)
    hints.push_back(
        {byOrigin_[tensor], PairedBy::Origin, operatorOf(node).has(Trait::Adapts) ? 0 : 2});
  if (const int32_t named = byName_[tensor]; named >= 0) {
    const Node* other = theirs ? theirs->producer(named) : &node;
    hints.push_back({named, PairedBy::Name, other && other->code == node.code ? kVouched + 1 : 1});
  }
  if (!theirs) return hints;

  const std::vector<TensorId>& outputs = ours.graph().outputs;
  if (ours.topology().isOutput(tensor) && outputs.size() == theirs->graph().outputs.size()) {
    // Converters reorder several outputs.
    hints.push_back({theirs->graph().outputs[indexOf(outputs, tensor)], PairedBy::Structure,
                     outputs.size() == 1 ? kVouched : 0});
  }
  if (operatorOf(node).has(Trait::Reencodes) && ours.varies(node.input(0)) &&
      counterparts[node.input(0)] >= 0) {
    // A CONCATENATION answers for the scale that it makes its operands take.
    const std::span<const NodeId> readers = ours.topology().readers(tensor);
    if (readers.size() == 1 && ours.graph().nodes[readers[0]].code == Op::Concatenation) return {};
    hints.push_back({counterparts[node.input(0)], PairedBy::Structure, kVouched});
  }
  addStructural(tensor, counterparts, hints);
  return hints;
}

void Hints::addStructural(TensorId tensor, const std::vector<int32_t>& counterparts,
                          std::vector<Hint>& hints) const {
  const DataFlow& ours = request_.flow;
  const DataFlow& theirs = *request_.referenceFlow;
  const Node& node = *ours.producer(tensor);
  std::vector<TensorId> sources = ours.dataInputs(node);
  for (TensorId& id : sources) {
    const int32_t known = counterparts[id] >= 0 ? counterparts[id] : counterparts[ours.source(id)];
    if (known < 0) return;
    id = theirs.source(known);
  }
  std::ranges::sort(sources);
  const auto found = readers_.find(sources);
  if (found == readers_.end()) return;
  // Among a crowd of siblings, structure adds nothing to a name that is vouched for.
  constexpr size_t kMostSiblings = 64;
  const auto isVouched = [](const Hint& hint) { return hint.trust > kVouched; };
  if (found->second.size() > kMostSiblings && std::ranges::any_of(hints, isVouched)) return;
  for (const Node* other : found->second) {
    const TensorId result = other->output(indexOf(node.outputs, tensor));
    if (!theirs.varies(result) || !request_.reference.tensors[result].value) continue;
    const bool isSameShape =
        request_.reference.tensors[result].value.shape() == request_.plain[tensor].shape();
    if (other->code != node.code) {
      if (isSameShape && !operatorOf(node).has(Trait::Adapts) &&
          !operatorOf(*other).has(Trait::Adapts))
        hints.push_back({result, PairedBy::Structure, 1});
    } else if (operatorOf(node).has(Trait::Adapts)) {
      hints.push_back({result, PairedBy::Structure, isSameShape ? 2 : 0});
    } else {
      const bool isTwin = constantShapes(ours, node) == constantShapes(theirs, *other);
      hints.push_back({result, PairedBy::Structure, isTwin ? 3 : 2});
    }
  }
}

}  // namespace cs

#include "core/diagnose/compare/detours.h"

namespace cs {
namespace {

/// What becomes of a tensor's error on all ways from it to the next sound tensors.
struct Fate {
  /// On some way it shows, or nothing would show it.
  bool mayHarm = false;
  /// An operator that can flatten any error lies on some way.
  bool mayBeFlattened = false;
  /// A tensor departs with the reference's value in its place, and is sound with the model's.
  bool cures = false;
  bool isSeen = false;

  Fate& operator|=(const Fate& other) {
    mayHarm |= other.mayHarm;
    mayBeFlattened |= other.mayBeFlattened;
    cures |= other.cures;
    isSeen |= other.isSeen;
    return *this;
  }
};

}  // namespace

std::vector<bool> findDetours(const DataFlow& flow, const std::vector<TensorPair>& pairs,
                              const RecordValues& guided, const RecordValues& unguided) {
  std::vector<std::optional<size_t>> rowOf(flow.graph().tensors.size());
  for (size_t row = pairs.size(); row-- > 0;) rowOf[pairs[row].tensor] = row;
  std::vector<Fate> fates(rowOf.size());
  for (auto id = flow.computed().rbegin(); id != flow.computed().rend(); ++id) {
    Fate& own = fates[*id];
    own.mayHarm |= flow.topology().isOutput(*id);
    Fate passed = own;
    if (const std::optional<size_t> row = rowOf[*id]) {
      const bool departed = guided.accounts[*row].departs();
      if (!unguided.accounts[*row].departs()) {
        passed = {.cures = departed, .isSeen = true};
      } else if (!departed) {
        passed = {.mayHarm = true};
      }
    }
    const Node& node = *flow.producer(*id);
    passed.mayBeFlattened |=
        operatorOf(node).has(Trait::HasFixedRange) || !holdsReals(flow.typeOf(*id));
    for (const TensorId input : flow.dataInputs(node)) fates[input] |= passed;
  }

  std::vector<bool> isDetour(pairs.size());
  for (size_t row = 0; row < pairs.size(); ++row) {
    const Fate& fate = fates[pairs[row].tensor];
    const bool isIdle = fate.isSeen && !fate.mayBeFlattened && !pairs[row].isVouched;
    isDetour[row] = unguided.accounts[row].departs() && pairs[row].how != PairedBy::User &&
                    !fate.mayHarm && (fate.cures || isIdle);
  }
  return isDetour;
}

}  // namespace cs

#include "core/diagnose/compare/difference_effects.h"

#include <algorithm>

#include "core/diagnose/compare/operator_difference.h"
#include "core/diagnose/match/structure_hints.h"
#include "core/ir/constant.h"

namespace cs {
namespace {

/// A difference matters if it makes so much of the local error.
constexpr double kNotableShare = 0.2;

class Weigher {
 public:
  Weigher(const DataFlow& ours, const DataFlow& theirs, const std::vector<TensorPair>& inputMatches,
          Comparison& comparison)
      : ours_(ours),
        theirs_(theirs),
        comparison_(comparison),
        record_(comparison.worstRecord),
        counterparts_(ours.graph().tensors.size(), -1) {
    for (const TensorPair& pair : inputMatches) counterparts_[pair.tensor] = pair.reference;
    for (const ComparedTensor& each : comparison.tensors)
      counterparts_[each.match.tensor] = each.match.reference;
  }

  void weigh(size_t row) {
    ComparedTensor& compared = comparison_.tensors[row];
    const Node& node = ours_.graph().nodes[compared.node];
    const Node* other = theirs_.producer(compared.match.reference);
    if (!other || compared.match.tensor != node.output() || !standsInPlaceOf(node, *other)) return;
    std::vector<Deviation> deviations = deviationsOf(ours_, node, theirs_, *other);
    if (hasSwappedOperands(node, *other))
      deviations.push_back({"its operands are in the other order"});
    if (deviations.empty()) return;

    const NoiseAccount& account = record_.accounts[row];
    const std::optional<double> error = errorWith(row, nullptr);
    const size_t first = comparison_.differences.size();
    bool isAnyTried = false;
    std::vector<bool> changesResult;
    for (const Deviation& deviation : deviations) {
      const std::optional<double> without =
          error && deviation.undo ? errorWith(row, &deviation) : std::nullopt;
      const bool isTried = error && without;
      const double gain = isTried ? *error - *without : 0;
      const bool matters = isTried
                               ? gain > std::max(kNotableShare * account.actual, account.negligible)
                               : compared.fault.has_value();
      isAnyTried |= isTried && matters;
      changesResult.push_back(std::abs(gain) > account.negligible);
      comparison_.differences.push_back({compared.node, deviation.text, matters});
    }
    const std::span<OperatorDifference> own = std::span(comparison_.differences).subspan(first);
    if (compared.fault && std::ranges::none_of(own, &OperatorDifference::matters)) {
      // Several may be wrong together. Then all that change the result count.
      for (size_t i = 0; i < own.size(); ++i) own[i].matters = changesResult[i];
    }
    if (compared.fault || !isAnyTried) return;
    compared.fault = {Finding::Kind::Departure, Finding::Severity::Fault,
                      NodeRef{ours_.index(), compared.node},
                      fmt::format("its result has an SQNR of {:.1f} dB", compared.localDb()),
                      compared.match.tensor};
  }

 private:
  /// By their sources in the reference; -1 for an operand without a counterpart.
  std::vector<TensorId> operandsOf(const Node& node, bool isOurs) const {
    std::vector<TensorId> ids = (isOurs ? ours_ : theirs_).dataInputs(node);
    for (TensorId& id : ids) {
      if (isOurs) id = counterparts_[id] >= 0 ? counterparts_[id] : counterparts_[ours_.source(id)];
      if (id >= 0) id = theirs_.source(id);
    }
    return ids;
  }

  bool standsInPlaceOf(const Node& node, const Node& other) const {
    const bool adapts = operatorOf(node).has(Trait::Adapts) || operatorOf(other).has(Trait::Adapts);
    return (node.code == other.code || !adapts) &&
           std::ranges::is_permutation(operandsOf(node, true), operandsOf(other, false));
  }

  bool hasSwappedOperands(const Node& node, const Node& other) const {
    if (node.code != other.code || operatorOf(node).has(Trait::Commutes)) return false;
    return operandsOf(node, true) != operandsOf(other, false) ||
           ours_.varies(node.input(0)) != theirs_.varies(other.input(0));
  }

  /// The energy of the operator's error in float. Nothing if it cannot be computed so.
  std::optional<double> errorWith(size_t row, const Deviation* undone) const {
    Node node = ours_.graph().nodes[comparison_.tensors[row].node];
    const TensorType& type = ours_.typeOf(node.output());
    std::vector<Value> operands;
    for (const TensorId id : node.inputs) {
      const bool isStored = ours_.graph().hasTensor(id) && !record_.operands[id];
      operands.push_back(id == kNoTensor ? Value()
                         : isStored      ? decodeConstant(ours_.graph(), id)
                                         : record_.operands[id]);
    }
    if (undone) undone->undo(node, operands);
    const std::vector<Value> results =
        FloatOperator(ours_.model(), ours_.graph(), node).run(operands);
    const Value& wanted = record_.tensors[row].reference;
    if (results.empty() || !wanted || results[0].count() != wanted.count()) return std::nullopt;
    const ErrorSums sums =
        errorsByChannel(clampedTo(results[0], type), clampedTo(realsOf(wanted), type), {})[0];
    return sums.nonFinite > 0 ? std::nullopt : std::optional(sums.noise);
  }

  const DataFlow& ours_;
  const DataFlow& theirs_;
  Comparison& comparison_;
  const RecordValues& record_;
  Counterparts counterparts_;
};

}  // namespace

void weighDifferences(const DataFlow& ours, const DataFlow& theirs,
                      const std::vector<TensorPair>& inputMatches, Comparison& comparison) {
  Weigher weigher(ours, theirs, inputMatches, comparison);
  for (size_t row = 0; row < comparison.tensors.size(); ++row) weigher.weigh(row);
}

}  // namespace cs

#include "core/diagnose/match/matching.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/diagnose/match/alignment.h"
#include "core/diagnose/match/assignment.h"
#include "core/diagnose/match/equalized_name.h"

namespace cs {
namespace {

using Choice = Assignment::Choice;

/// What follows a tensor that is less alike than this may be past recognition.
constexpr double kRecognisableDb = 10;
constexpr int kMostReruns = 3;

class Matcher {
 public:
  explicit Matcher(const PairingRequest& request)
      : request_(request),
        flow_(request.flow),
        tensors_(request.reference.tensors),
        meter_(tensors_),
        isLeftOut_(request.plain.size()) {
    if (request.referenceFlow) structure_.emplace(flow_, *request.referenceFlow);
  }

  Pairing match() {
    std::vector<Choice> settled = corrected();
    Trace guided;
    for (int reruns = 0;; ++reruns) {
      const Assignment assignment(request_, structure_ ? &*structure_ : nullptr, meter_,
                                  reruns == 0 ? request_.plain : guided, settled, isLeftOut_);
      const std::vector<Choice> choices = assignment.choices();
      if (reruns < kMostReruns && isInDoubt(assignment, choices) &&
          settleUpToFaults(choices, settled)) {
        guided = runGuidedBy(settled);
        if (!guided.empty()) continue;
      }
      return {completed(choices, assignment.copies()), misfits()};
    }
  }

 private:
  std::string misfitOf(TensorId id, int32_t index) const {
    const ReferenceTensor& theirs = tensors_[index];
    const std::string content =
        !theirs.value ? "nothing that depends on the inputs"
        : theirs.isPrinted()
            ? plural(theirs.value.count(), theirs.resolution > 0 ? "number" : "integer")
        : theirs.form == ReferenceTensor::Form::Raw ? plural(theirs.value.count(), "byte")
                                                    : formatType(theirs.value.type());
    return fmt::format("the reference's '{}' holds {}, which '{}', {}, cannot take",
                       printable(request_.reference.labelOf(index)), content,
                       tensorLabel(flow_.graph(), id), formatType(flow_.typeOf(id)));
  }

  std::vector<std::string> misfits() {
    std::vector<std::string> found;
    for (const TensorId id : flow_.computed()) {
      for (const Hint& hint : request_.names.of(id)) {
        if (hint.vouches() && tensors_[hint.reference].form != ReferenceTensor::Form::Array &&
            !meter_.measure(request_.plain[id], hint.reference))
          found.push_back(misfitOf(id, hint.reference));
      }
    }
    return found;
  }

  /// The last word on each tensor counts.
  std::vector<Choice> corrected() {
    std::map<TensorId, int32_t> wishes;
    for (const TensorId id : flow_.computed()) {
      const std::string& name = flow_.graph().tensors[id].name;
      if (name.find(kEqualized) != std::string::npos &&
          std::ranges::count(tensors_, name, &ReferenceTensor::name) == 0)
        wishes[id] = Correction::kUnmatched;
    }
    for (const auto [id, index] : request_.corrections) {
      require(flow_.varies(id), "'{}' does not depend on the inputs",
              tensorLabel(flow_.graph(), id));
      wishes[id] = index;
    }
    std::vector<Choice> choices;
    for (const auto& [id, index] : wishes) {
      isLeftOut_[id] = index == Correction::kUnmatched;
      if (isLeftOut_[id]) continue;
      const std::optional<Likeness> likeness = meter_.measure(request_.plain[id], index);
      if (!likeness) fail("{}", misfitOf(id, index));
      choices.push_back(
          {{id, index, PairedBy::User, likeness->alignment, true, likeness->isTelling()},
           likeness->db()});
    }
    return choices;
  }

  static bool isWeak(const Choice& choice) { return choice.likenessDb < kRecognisableDb; }

  static bool isInDoubt(const Assignment& assignment, const std::vector<Choice>& choices) {
    return assignment.leavesReferenceOver() || std::ranges::any_of(choices, [](const auto& each) {
             return isWeak(each) && !each.pair.isVouched;
           });
  }

  /// Settles the pairs that have no weak one before them. False if no fault is newly among them.
  bool settleUpToFaults(const std::vector<Choice>& choices, std::vector<Choice>& settled) {
    std::vector<bool> isSpoilt(isLeftOut_.size());
    std::vector<bool> spoils(isSpoilt);
    for (const Choice& choice : choices) spoils[choice.pair.tensor] = isWeak(choice);
    for (const TensorId id : mended_) spoils[id] = false;
    for (const TensorId id : flow_.computed()) {
      isSpoilt[id] =
          std::ranges::any_of(flow_.dataInputs(*flow_.producer(id)),
                              [&](TensorId input) { return isSpoilt[input] || spoils[input]; });
    }
    const size_t known = mended_.size();
    settled.clear();
    for (const Choice& choice : choices) {
      const TensorId id = choice.pair.tensor;
      if (isSpoilt[id] && choice.pair.how != PairedBy::User) continue;
      settled.push_back(choice);
      if (spoils[id]) mended_.push_back(id);
    }
    return mended_.size() > known;
  }

  /// Empty if the run fails, as when a wrong guess puts an index out of range.
  Trace runGuidedBy(const std::vector<Choice>& settled) const try {
    std::vector<const TensorPair*> pairOf(isLeftOut_.size());
    for (const Choice& choice : settled) pairOf[choice.pair.tensor] = &choice.pair;
    Runner runner = request_.runner.stateless();
    return traceRun(runner, request_.inputs, [&](TensorId id, const Value& own) {
      const TensorPair* pair = pairOf[id];
      if (!pair || pair->alignment.isExcerpt()) return Value();
      const Value aligned = alignedWith(own.type(), tensors_[pair->reference], pair->alignment);
      return aligned ? encodedAs(aligned, own.type()) : aligned;
    });
  } catch (const Error&) {
    return {};
  }

  /// Adds the copies, and gives both sides of a change of type or scale one counterpart.
  std::vector<TensorPair> completed(const std::vector<Choice>& choices,
                                    const std::vector<TensorPair>& copies) const {
    std::vector<std::vector<TensorPair>> pairsOf(isLeftOut_.size());
    for (const TensorPair& input : request_.inputMatches) pairsOf[input.tensor] = {input};
    for (const Choice& choice : choices) pairsOf[choice.pair.tensor] = {choice.pair};
    for (const TensorPair& copy : copies) pairsOf[copy.tensor].push_back(copy);
    const auto share = [&](TensorId from, TensorId to) {
      if (pairsOf[from].empty() || !pairsOf[to].empty() || isLeftOut_[to] || !request_.plain[to])
        return;
      TensorPair pair = pairsOf[from][0];
      // Stored values mean nothing under another scale.
      const Value& theirs = tensors_[pair.reference].value;
      if (!holdsReals(theirs.type()) || tensors_[pair.reference].isPrinted()) return;
      pair.tensor = to;
      pair.how = PairedBy::Structure;
      pairsOf[to] = {pair};
    };
    const auto operandOf = [&](TensorId id) {
      const Node& node = *flow_.producer(id);
      return operatorOf(node).has(Trait::Reencodes) && flow_.varies(node.input(0)) ? node.input(0)
                                                                                   : id;
    };
    for (auto id = flow_.computed().rbegin(); id != flow_.computed().rend(); ++id)
      share(*id, operandOf(*id));
    std::vector<TensorPair> pairs;
    for (const TensorId id : flow_.computed()) {
      share(operandOf(id), id);
      std::ranges::copy(pairsOf[id], std::back_inserter(pairs));
    }
    return pairs;
  }

  const PairingRequest& request_;
  const DataFlow& flow_;
  const std::vector<ReferenceTensor>& tensors_;
  LikenessMeter meter_;
  std::optional<StructureHints> structure_;
  std::vector<bool> isLeftOut_;
  /// The weakly paired tensors whose counterparts have stood in for them.
  std::vector<TensorId> mended_;
};

}  // namespace

Pairing matchTensors(const PairingRequest& request) { return Matcher(request).match(); }

}  // namespace cs

#include "core/diagnose/compare/verdict.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/compare/blame.h"
#include "core/diagnose/compare/descent.h"
#include "core/diagnose/compare/encoding_ranking.h"
#include "core/diagnose/compare/other_causes.h"

namespace cs {
namespace {

constexpr const char* kNoAnswer = "Cannot tell";
constexpr const char* kInputsDiffer = "The inputs differ";
constexpr const char* kStateDiffers = "The state differs";
constexpr const char* kResetAdvice = "Reset the variables before the call that is dumped.";

std::string listOf(const std::vector<NodeId>& nodes) {
  constexpr size_t kShown = 6;
  std::vector<std::string> numbers;
  for (size_t i = 0; i < std::min(nodes.size(), kShown); ++i)
    numbers.push_back(std::to_string(nodes[i]));
  return fmt::format(
      "operator{} {}{}", nodes.size() > 1 ? "s" : "", join(numbers),
      nodes.size() > kShown ? fmt::format(" and {} more", nodes.size() - kShown) : "");
}

/// Each method that returns true has given the verdict.
class Judge {
 public:
  Judge(const Circumstances& circumstances, Comparison& comparison)
      : case_(circumstances),
        flow_(circumstances.flow),
        result_(comparison),
        isDump_(!circumstances.reference.model),
        isMatched_(flow_.graph().tensors.size()) {
    for (const ComparedTensor& each : comparison.tensors) isMatched_[each.match.tensor] = true;
    const auto first = std::ranges::find_if(
        comparison.tensors, [](const auto& each) { return each.fault.has_value(); });
    if (first != comparison.tensors.end())
      blame_ = placeBlame(flow_, circumstances.reference, comparison,
                          first - comparison.tensors.begin());
  }

  void judge() {
    describeDistance();
    if (!(inputsDiffer() || inputsAreUnknown() || startExplains() || nothingConnects() ||
          encodingIsWrong() || operatorIsWrong() || outputsDiffer() || outputsAreUnknown()))
      clear();
    if (!case_.detours.empty() && isDump_) {
      result_.caveats.push_back(fmt::format(
          "The dump's '{}'{} is not what its later tensors were computed from, and was left out: "
          "it is another layer's, or its memory was reused and overwritten (see "
          "preserve_all_tensors).",
          printable(case_.detours[0]),
          case_.detours.size() > 1 ? fmt::format(", like {} more,", case_.detours.size() - 1)
                                   : ""));
    }
  }

 private:
  bool say(Diagnosis outcome, std::string headline, std::string explanation) {
    result_.outcome = outcome;
    result_.headline = std::move(headline);
    result_.explanation = std::move(explanation);
    return true;
  }

  /// No operator answers for what it was given.
  void acquit() {
    for (ComparedTensor& each : result_.tensors) each.fault.reset();
  }

  std::string labelOf(NodeId node) const {
    return layerLabel(flow_.model(), {flow_.index(), node});
  }

  void describeDistance() {
    const OutputGap* widest = widestGap(result_.gaps);
    result_.distance =
        widest
            ? fmt::format("On {}, {}{}.", case_.inputs, widest->text(),
                          result_.gaps.size() > 1 && widest->sqnr() < kExactDb
                              ? fmt::format("; it is the worst of {} outputs", result_.gaps.size())
                              : "")
            : fmt::format("On {}, no output could be measured.", case_.inputs);
  }

  bool inputsDiffer() {
    if (case_.inputDifference.empty()) return false;
    result_.caveats.push_back(
        blame_ ? fmt::format("Even on that input, {} departs.", labelOf(blame_->culprit))
               : "On that input, no matched operator departs.");
    return say(Diagnosis::Input, kInputsDiffer, case_.inputDifference);
  }

  bool doesWork(TensorId id) const { return !flow_.topology().isInput(flow_.source(id)); }

  /// Marks also all that the marked tensors are computed from.
  void markSources(std::vector<bool>& marks) const {
    for (auto id = flow_.computed().rbegin(); id != flow_.computed().rend(); ++id) {
      if (!marks[*id]) continue;
      for (const TensorId input : flow_.dataInputs(*flow_.producer(*id))) marks[input] = true;
    }
  }

  /// Whether each input of the first fault has led to the reference's values somewhere before it.
  bool hasSoundStart() const {
    if (!blame_) return true;
    std::vector<bool> isProven(isMatched_.size());
    std::vector<bool> isNeeded(isProven);
    for (const ComparedTensor& each : std::span(result_.tensors).first(blame_->row)) {
      if (each.match.isAlike && doesWork(each.match.tensor)) isProven[each.match.tensor] = true;
    }
    isNeeded[result_.tensors[blame_->row].match.tensor] = true;
    markSources(isProven);
    markSources(isNeeded);
    return std::ranges::count(isProven, true) > 0 &&
           std::ranges::all_of(flow_.graph().inputs,
                               [&](TensorId id) { return isProven[id] || !isNeeded[id]; });
  }

  bool inputsAreUnknown() {
    if (case_.sharesInputs || !case_.standsInForInputs || hasSoundStart()) return false;
    acquit();
    return say(Diagnosis::Unknown, kNoAnswer,
               "the dump does not hold the input that it was made from, and random numbers do not "
               "give its first tensors; give that input too (--input)");
  }

  /// Such a read computes nothing: it shows what the call started with.
  bool readsUntouchedVariable(NodeId id) const {
    const std::vector<Node>& nodes = flow_.graph().nodes;
    return nodes[id].code == Op::ReadVariable &&
           std::ranges::none_of(std::span(nodes).first(id), [&](const Node& each) {
             return each.code == Op::AssignVariable && each.input(0) == nodes[id].input(0);
           });
  }

  bool startExplains() {
    if (!blame_ || !isDump_) return false;
    std::vector<NodeId> stretch = blame_->suspects;
    stretch.push_back(blame_->culprit);
    if (readsState(flow_, stretch) && !case_.setup.carriesState()) {
      if (const int calls = earlierCallsThatExplain(case_.runner, result_, blame_->row);
          calls > 0) {
        acquit();
        result_.caveats.emplace_back(kResetAdvice);
        return say(Diagnosis::Input, kStateDiffers,
                   fmt::format("the dump is what the model gives after {} on this input, with the "
                               "state of {} kept",
                               plural(calls, "earlier call"), labelOf(blame_->culprit)));
      }
      if (readsUntouchedVariable(blame_->culprit)) {
        acquit();
        result_.caveats.emplace_back(kResetAdvice);
        return say(Diagnosis::Input, kStateDiffers,
                   fmt::format("in the dump, {} gives another value than its variable starts with",
                               labelOf(blame_->culprit)));
      }
      result_.caveats.emplace_back(
          "That result depends on state, which the dump's run may have kept from an earlier call.");
    }
    if (case_.sharesInputs || hasSoundStart()) return false;
    const std::string way = preparationThatExplains(flow_, case_.runner, result_, blame_->row);
    if (way.empty()) {
      result_.caveats.emplace_back(
          "The dump does not hold its input, which may have been another.");
      return false;
    }
    acquit();
    return say(Diagnosis::Input, kInputsDiffer, "the dump follows from an input in which " + way);
  }

  /// A shape fits many references, and a mere adapter of the input agrees with any.
  bool nothingConnects() {
    const bool hasWork =
        std::ranges::any_of(flow_.computed(), [&](TensorId id) { return doesWork(id); });
    const auto isEvidence = [&](const ComparedTensor& each) {
      const bool agrees = each.match.isAlike || (!each.fault && each.account.signal > 0);
      return each.match.isVouched || (agrees && (!hasWork || doesWork(each.match.tensor)));
    };
    if (std::ranges::any_of(result_.tensors, isEvidence)) return false;
    acquit();
    // With the input in common, a tensor of the output's size is the output.
    if (isDump_ && !case_.standsInForInputs && case_.sharesInputs && outputsDiffer()) return true;
    return say(
        Diagnosis::Unknown, kNoAnswer,
        "no tensor of the reference has the name, the place or the values of one of the model's");
  }

  bool operatorIsWrong() {
    if (!blame_) return false;
    if (blame_->spansModel) {
      acquit();
      return say(Diagnosis::Differs, "The outputs differ",
                 "rounding does not explain it, and the reference has no tensor before the output "
                 "to show where it starts");
    }
    result_.culprit = blame_->culprit;
    result_.culpritRow = blame_->row;
    result_.suspects = blame_->suspects;
    std::string explanation = "given the reference's inputs, " + blame_->reason;
    if (!blame_->suspects.empty())
      explanation +=
          "; the cause may also lie beside it, in the unmatched " + listOf(blame_->suspects);
    say(Diagnosis::Fault, "The culprit is " + labelOf(blame_->culprit), std::move(explanation));
    result_.inside = compareInside(result_, case_.reference, case_.setup);
    if (const Comparison* inner = result_.inside.get()) {
      result_.outcome = inner->outcome;
      result_.explanation = fmt::format(
          "inside it{}, t{}: {}",
          inner->iteration ? fmt::format(", from iteration {} on", *inner->iteration) : "",
          inner->headline.substr(1), inner->explanation);
    }
    return true;
  }

  bool encodingIsWrong() {
    const EncodingLoss* loss = lossToBlame(result_, blame_.has_value());
    if (!loss) return false;
    const std::string explanation = fmt::format(
        "{}; without that loss{}, {}{} would go from {:.1f} to {:.1f} dB{}", loss->reason,
        loss->together > 1 ? fmt::format(" and {} like it", loss->together - 1) : "",
        loss->isInPart ? "that part of " : "",
        flow_.topology().isOutput(loss->shownAt)
            ? "the output"
            : fmt::format("'{}'", shortName(tensorLabel(flow_.graph(), loss->shownAt))),
        loss->outputDb, loss->outputDbWithout,
        loss->isAgainstUnrounded ? " of what the model gives without rounding" : "");
    result_.caveats.push_back(loss->remedy + ".");
    if (blame_)
      result_.caveats.push_back(
          fmt::format("Later, {} is at fault too: {}.", labelOf(blame_->culprit), blame_->reason));
    if (result_.hasRandomInputs)
      result_.caveats.emplace_back("Random inputs may be unlike those that it was calibrated for.");
    if (loss->node == kNoNode) {
      return say(Diagnosis::Input,
                 fmt::format("The input '{}' cannot hold the data",
                             tensorLabel(flow_.graph(), loss->tensor)),
                 explanation);
    }
    result_.culprit = loss->node;
    const Blame placed = placeEncodingBlame(flow_, result_, loss->node);
    result_.culpritRow = placed.row;
    result_.suspects = placed.suspects;
    ComparedTensor& shown = result_.tensors[placed.row];
    shown.fault = {Finding::Kind::Departure,
                   Finding::Severity::Fault,
                   NodeRef{flow_.index(), loss->node},
                   loss->reason,
                   shown.match.tensor,
                   {{"gain_db", loss->gainDb}}};
    return say(Diagnosis::Encoding, "The culprit is the quantization of " + labelOf(loss->node),
               explanation);
  }

  bool outputsDiffer() {
    const auto isBelow = [&](double db) {
      return std::ranges::any_of(result_.gaps,
                                 [&](const OutputGap& gap) { return gap.isBelow(db); });
    };
    if (!isBelow(result_.leastDb())) return false;
    if (!result_.losses.empty() && result_.losses[0].gainDb > 0) {
      const EncodingLoss& first = result_.losses[0];
      result_.caveats.push_back(
          fmt::format("The largest loss is at {}: {}.",
                      first.node == kNoNode ? "the input" : labelOf(first.node), first.reason));
    }
    return say(Diagnosis::Differs, "The outputs differ",
               fmt::format("they fall below {}{:g} dB, and no one operator explains it",
                           isBelow(OutputGap::kLeastDb) ? "" : "the tolerance of ",
                           isBelow(OutputGap::kLeastDb) ? OutputGap::kLeastDb : result_.leastDb()));
  }

  /// The operators that lead from the last matched tensors to the outputs.
  std::vector<NodeId> uncovered() const {
    std::vector<NodeId> nodes;
    std::vector<bool> isKnown = isMatched_;
    for (const TensorId id : flow_.graph().outputs) {
      if (!flow_.varies(id) || isKnown[id] || !flow_.producer(id)) continue;
      std::vector<NodeId> stretch = flow_.stretchBefore(id, isKnown);
      stretch.push_back(flow_.topology().producer(id));
      for (const NodeId node : stretch) {
        const Node& each = flow_.graph().nodes[node];
        if (flow_.varies(each.output())) isKnown[each.output()] = true;
        if (!operatorOf(each).has(Trait::Reencodes)) nodes.push_back(node);
      }
    }
    std::ranges::sort(nodes);
    return nodes;
  }

  std::string coverage() const {
    const auto excerpts = std::ranges::count_if(result_.tensors, [](const ComparedTensor& each) {
      return each.match.alignment.isExcerpt();
    });
    return fmt::format("in {}{}, no local error is beyond rounding",
                       plural(std::ssize(result_.tensors), "matched tensor"),
                       excerpts > 0 ? fmt::format(" ({} only in part)", excerpts) : "");
  }

  bool outputsAreUnknown() {
    if (widestGap(result_.gaps)) return false;
    const std::vector<NodeId> beyond = uncovered();
    return say(
        Diagnosis::Unknown, kNoAnswer,
        fmt::format("{}, but {}", coverage(),
                    result_.gaps.empty() && !beyond.empty()
                        ? "the reference does not cover " + listOf(beyond)
                        : "the outputs are empty or NaN on both sides, which proves nothing"));
  }

  void clear() {
    std::vector<std::string> gaps;
    if (const std::vector<NodeId> beyond = uncovered(); !beyond.empty())
      gaps.push_back("the reference does not cover " + listOf(beyond));
    const auto blank = std::ranges::count(result_.gaps, false, &OutputGap::provesAnything);
    if (blank > 0)
      gaps.push_back(fmt::format("there is nothing to measure in {}", plural(blank, "output")));
    if (!result_.unmatchedReference.empty()) {
      gaps.push_back(fmt::format("nothing matches {} of the reference",
                                 plural(std::ssize(result_.unmatchedReference), "tensor")));
    }
    say(Diagnosis::Rounding, "No culprit",
        coverage() + (gaps.empty() ? "" : ", but ") + join(gaps, ", and "));
    std::vector<NodeId> branching;
    for (const TensorId id : flow_.computed()) {
      const Node& node = *flow_.producer(id);
      if (node.code == Op::If && node.output() == id)
        branching.push_back(flow_.topology().producer(id));
    }
    if (!branching.empty()) {
      result_.caveats.push_back(fmt::format(
          "Of the IF {}, only the branches that these inputs take have run.", listOf(branching)));
    }
    if (!result_.differences.empty()) {
      result_.caveats.push_back(
          fmt::format("The operators differ in {}, without harm on these inputs.",
                      plural(std::ssize(result_.differences), "detail")));
    }
  }

  const Circumstances& case_;
  const DataFlow& flow_;
  Comparison& result_;
  bool isDump_;
  std::vector<bool> isMatched_;
  /// For the first tensor that departs.
  std::optional<Blame> blame_;
};

}  // namespace

void judge(const Circumstances& circumstances, Comparison& comparison) {
  Judge(circumstances, comparison).judge();
}

}  // namespace cs

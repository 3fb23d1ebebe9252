// The runs of a comparison, in their order.

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/compare/common_inputs.h"
#include "core/diagnose/compare/detours.h"
#include "core/diagnose/compare/difference_effects.h"
#include "core/diagnose/compare/dither.h"
#include "core/diagnose/compare/dumped_inputs.h"
#include "core/diagnose/compare/encoding_ranking.h"
#include "core/diagnose/compare/rounding_hint.h"
#include "core/diagnose/compare/tally.h"
#include "core/diagnose/compare/verdict.h"
#include "core/diagnose/compare/what_if.h"
#include "core/diagnose/match/alignment.h"
#include "core/diagnose/match/matching.h"
#include "core/diagnose/tokens/token_comparison.h"
#include "core/run/trial.h"

namespace cs {
namespace {

/// Each record takes three runs: the reference's, the model's, and the model's guided by the
/// reference. The first record also settles which tensors match.
class Comparer {
 public:
  Comparer(Trial& trial, const ModelPtr& model, Reference reference, const CompareRequest& request)
      : trial_(trial),
        request_(request),
        reference_(std::move(reference)),
        flow_(*model, trial.entry().graph),
        // It runs in conclusions, while the lanes are at work.
        spare_(trial.runner()),
        case_{flow_, reference_, spare_, trial.setup()},
        result_{.model = model,
                .graph = flow_.index(),
                .referenceGraph = reference_.graph,
                .label = request.label,
                .referenceLabel = reference_.label,
                .rounding = trial.setup().options.rounding,
                .toleranceDb = request.toleranceDb,
                .hasRandomInputs = trial.records().isRandom()} {
    const bool runsAgain = trial.size() > 1;
    const auto theirsHas = [this](const Value& constant) {
      return theirConstants_ ? theirConstants_->contains(constant) : dumpsStoredValues_;
    };
    for (const Runner& runner : trial.runners())
      lanes_.push_back({runner, runner, {flow_.index(), theirsHas, runsAgain}});
    if (lanes_.size() == 1) spare_ = lanes_[0].plain;
    if (!reference_.model) return;

    referenceFlow_.emplace(*reference_.model, reference_.graph);
    ourConstants_.emplace(*model);
    theirConstants_.emplace(*reference_.model);
    TrialSetup setup = trial.setup();
    if (setup.hooks) setup.hooks = &missingKernels_.emplace(*setup.hooks);
    const auto oursHas = [this](const Value& constant) {
      return ourConstants_->contains(constant);
    };
    for (Lane& lane : lanes_) {
      lane.reference.emplace(reference_.model, reference_.graph, setup);
      lane.referenceShadow.emplace(reference_.graph, oursHas, runsAgain);
    }
  }

  Trial::Conclusion work(size_t lane, const InputRecord& record) {
    const RecordInputs inputs{record.values, record.given.empty() ? record.values : record.given};
    if (!reference_.model)
      return [this, inputs, name = record.name] { compareWithDump(inputs, name); };
    RecordValues values = measureAgainstModel(lanes_[lane], inputs);
    values.name = record.name;
    return [this, values = std::move(values)] { conclude(values); };
  }

  Comparison finish() {
    withContext(request_.label, [&] {
      tally_->finish();
      if (referenceFlow_) weighDifferences(flow_, *referenceFlow_, inputMatches_, result_);
      // A run that starts afresh says nothing about a record in a sequence.
      if (!trial_.setup().carriesState()) {
        result_.losses =
            rankEncodingLosses(flow_, spare_, result_, tally_->sample(),
                               !referenceFlow_ && dumpsStoredValues_ ? GainBaseline::UnroundedRun
                                                                     : GainBaseline::Reference);
      }
      if (!reference_.model) result_.roundingHint = roundingHint(result_, trial_.setup());
      if (case_.inputs.empty()) case_.inputs = describeInputs();
      judge(case_, result_);
      if (result_.whatIf) judgeWhatIf(flow_, result_);
    });
    for (std::string& notice : trial_.notices()) notices_.insert(std::move(notice));
    result_.notices.assign(notices_.begin(), notices_.end());
    return std::move(result_);
  }

 private:
  struct Lane {
    Runner plain;
    Runner guided;
    RoundingShadow shadow;
    /// Absent for a dump.
    std::optional<Runner> reference{};
    std::optional<RoundingShadow> referenceShadow{};
  };
  /// Makes the reference's side of the first record for these pairs.
  using ReferenceFor = FunctionRef<ReferenceRun(const std::vector<TensorPair>&)>;

  const DataFlow* referenceFlow() const { return referenceFlow_ ? &*referenceFlow_ : nullptr; }

  std::string describeInputs() const {
    if (result_.hasRandomInputs) return "random inputs";
    if (result_.records > 1)
      return plural(result_.records, reference_.model ? "record" : "inference");
    const std::string& name = result_.worstRecord.name;
    return name.empty() ? "the given input" : printable(name);
  }

  RecordValues measureAgainstModel(Lane& lane, const RecordInputs& inputs) {
    const Graph& graph = referenceFlow_->graph();
    if (!guided_)
      inputMatches_ = withContext(reference_.label, [&] {
        return pairInputs(*result_.model, flow_.graph(), inputs.values, *reference_.model, graph);
      });
    const auto runOn = [&](Runner& runner, const std::vector<TensorPair>& pairs) {
      return withContext(reference_.label, [&] {
        return runReference(*referenceFlow_, reference_, runner, *lane.referenceShadow,
                            shareInputs(flow_.graph(), inputs, graph, inputMatches_), pairs);
      });
    };
    if (guided_) return measure(lane, inputs, runOn(*lane.reference, guided_->pairs()));
    const ReferenceRun first = runOn(*lane.reference, {});
    reference_.tensors = first.tensors;
    return matchAndMeasure(lane, inputs, NameHints(flow_, reference_, referenceFlow()),
                           [&](const std::vector<TensorPair>& pairs) {
                             Runner fresh = lane.reference->stateless();
                             return roundsAnywhere(*reference_.model) ? runOn(fresh, pairs) : first;
                           });
  }

  void compareWithDump(const RecordInputs& given, const std::string& recordName) {
    const NameHints names(flow_, reference_, nullptr);
    case_.standsInForInputs = trial_.records().provenance() == Records::Provenance::Default;
    const auto findInputs = [&](const std::vector<ReferenceTensor>& dump) {
      return withContext(request_.label,
                         [&] { return findDumpedInputs(flow_, spare_, names, dump, given); });
    };
    const DumpedInputs ofFirst = findInputs(reference_.tensors);
    const bool usesOwnInputs = case_.standsInForInputs && ofFirst.isComplete;
    const int32_t first = withContext(request_.label, [&] {
      if (reference_.runs.empty()) return 0;
      return ofFirst.isComplete
                 ? regroupRuns(flow_, spare_, ofFirst.inputs, 1, reference_)
                 : regroupRuns(flow_, spare_, given,
                               runsMadeFrom(flow_, spare_, given, reference_)[0], reference_);
    });
    std::vector<size_t> runs(std::max<size_t>(reference_.runs.size(), 1));
    std::iota(runs.begin(), runs.end(), 0);
    if (runs.size() > 1 && !usesOwnInputs) {
      runs = withContext(request_.label,
                         [&] { return runsMadeFrom(flow_, spare_, given, reference_, first); });
      if (runs.size() < reference_.runs.size()) {
        notices_.insert(
            fmt::format("{}: left out {} of its {}, which began otherwise than this input does",
                        reference_.label, reference_.runs.size() - runs.size(),
                        plural(std::ssize(reference_.runs), "inference")));
      }
    }
    for (const size_t run : runs) {
      ReferenceRun theirs{reference_.runs.empty() ? reference_.tensors : reference_.runs[run]};
      const DumpedInputs dumped = findInputs(theirs.tensors);
      if (!guided_) {
        reference_.tensors = theirs.tensors;
        inputMatches_ = dumped.pairs;
        case_.sharesInputs = dumped.isComplete;
        if (!case_.standsInForInputs) case_.inputDifference = dumped.difference;
        if (dumped.isComplete && !dumped.difference.empty()) {
          result_.hasRandomInputs = false;
          case_.inputs = "the dump's input";
        }
      }
      RecordValues values = guided_ ? measure(lanes_[0], dumped.inputs, theirs)
                                    : matchAndMeasure(lanes_[0], dumped.inputs, names,
                                                      [&](const auto&) { return theirs; });
      values.name = reference_.runs.empty() ? recordName : fmt::format("inference {}", run + 1);
      conclude(std::move(values));
    }
  }

  RecordValues measure(Lane& lane, const RecordInputs& inputs, const ReferenceRun& theirs) const {
    return withContext(request_.label, [&] {
      return guided_->run(lane.guided, lane.shadow, inputs, traceRun(lane.plain, inputs.values),
                          theirs);
    });
  }

  RecordValues matchAndMeasure(Lane& lane, const RecordInputs& inputs, const NameHints& names,
                               ReferenceFor referenceFor) {
    const Trace plain =
        withContext(request_.label, [&] { return traceRun(lane.plain, inputs.values); });
    std::vector<TensorPair> pairs = match(lane, inputs, plain, names);
    ReferenceRun theirs = referenceFor(pairs);
    const double roundoff = reference_.model ? 0 : roundoffOf(reference_.tensors);
    const auto runGuided = [&](const GuidedRun& guided, Runner runner) {
      return withContext(request_.label,
                         [&] { return guided.run(runner, lane.shadow, inputs, plain, theirs); });
    };
    RecordValues values =
        runGuided(guided_.emplace(flow_, pairs, roundoff), lane.guided.stateless());

    std::vector<bool> departs;
    for (const NoiseAccount& account : values.accounts) departs.push_back(account.departs());
    if (std::ranges::count(departs, true) > 0) {
      GuidedRun unguided = *guided_;
      unguided.withhold(departs);
      if (dropDetours(pairs, values, runGuided(unguided, lane.guided.stateless()))) {
        theirs = referenceFor(pairs);
        values = runGuided(guided_.emplace(flow_, pairs, roundoff), lane.guided.stateless());
      }
    }
    // A state that is kept must see the guided run.
    if (trial_.setup().carriesState())
      guided_->run(lane.guided, lane.shadow, inputs, plain, theirs);
    tally_.emplace(flow_, reference_, referenceFlow(), inputMatches_, pairs, result_);
    return values;
  }

  std::vector<TensorPair> match(const Lane& lane, const RecordInputs& inputs, const Trace& plain,
                                const NameHints& names) {
    Pairing found = withContext(request_.label, [&] {
      return matchTensors({flow_, lane.plain, inputs.values, plain, reference_, referenceFlow(),
                           names, inputMatches_, request_.corrections});
    });
    if (found.matches.empty()) {
      const bool isOneBlock = reference_.tensors.size() == 1 && reference_.tensors[0].isPrinted();
      fail("{}: it shares nothing with {}: no computed tensor matches{}", reference_.label,
           request_.label,
           !found.misfits.empty() ? "; " + found.misfits[0]
           : isOneBlock
               ? "; its lines were read as one tensor, as no label or empty line parts them"
               : "");
    }
    for (const std::string& misfit : found.misfits)
      notices_.insert(reference_.label + ": " + misfit);
    // Only the model itself, on a device, gives its own stored values.
    dumpsStoredValues_ = std::ranges::any_of(found.matches, [&](const TensorPair& pair) {
      const Value typed = alignedWith(plain[pair.tensor].type(), reference_.tensors[pair.reference],
                                      pair.alignment);
      return typed && typed.type().isQuantized();
    });
    return std::move(found.matches);
  }

  bool dropDetours(std::vector<TensorPair>& pairs, const RecordValues& guided,
                   const RecordValues& unguided) {
    const std::vector<bool> isDetour = findDetours(flow_, pairs, guided, unguided);
    std::vector<TensorPair> kept;
    for (size_t row = 0; row < pairs.size(); ++row) {
      if (!isDetour[row]) {
        kept.push_back(pairs[row]);
      } else if (pairs[row].isVouched) {
        case_.detours.push_back(reference_.labelOf(pairs[row].reference));
      }
    }
    return std::exchange(pairs, kept).size() > kept.size();
  }

  void conclude(RecordValues values) {
    withContext(request_.label, [&] {
      tally_->add(values);
      if (request_.whatIf && !result_.whatIf)
        result_.whatIf = askWhatIf(flow_, result_, *request_.whatIf);
      if (result_.whatIf) addWhatIf(flow_, spare_, values, result_);
    });
  }

  Trial& trial_;
  const CompareRequest& request_;
  /// With the first record's values.
  Reference reference_;
  DataFlow flow_;
  Runner spare_;
  Circumstances case_;
  std::optional<DataFlow> referenceFlow_;
  std::optional<RoundedConstants> ourConstants_;
  std::optional<RoundedConstants> theirConstants_;
  bool dumpsStoredValues_ = false;
  std::optional<MissingKernels> missingKernels_;
  std::vector<Lane> lanes_;
  std::vector<TensorPair> inputMatches_;
  std::optional<GuidedRun> guided_;
  std::set<std::string> notices_;
  Comparison result_;
  std::optional<Tally> tally_;
};

}  // namespace

Comparison compare(const ModelPtr& model, Reference reference, const TrialSetup& setup,
                   const CompareRequest& request) {
  if (request.toleranceDb) requireTolerance(*request.toleranceDb);
  if (setup.records && setup.records->prompt())
    return compareTokens(model, reference, setup, request);
  Trial trial = withContext(request.label, [&] { return Trial(model, setup); });
  require(reference.model || trial.size() == 1,
          "{}: a dump holds one run, but the inputs have {}; pick one with --record",
          reference.label, plural(trial.size(), "record"));
  Comparer comparer(trial, model, std::move(reference), request);
  trial.run([&](size_t lane, const InputRecord& record) { return comparer.work(lane, record); });
  return comparer.finish();
}

}  // namespace cs

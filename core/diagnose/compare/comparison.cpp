#include "core/diagnose/compare/comparison.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/compare/common_inputs.h"
#include "core/diagnose/compare/rounding_hint.h"
#include "core/diagnose/compare/tally.h"
#include "core/diagnose/compare/verdict.h"
#include "core/diagnose/compare/what_if.h"
#include "core/diagnose/match/alignment.h"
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
        result_{model, flow_.index(), request.label, reference_.label,
                trial.setup().options.rounding} {
    for (const Runner& runner : trial.runners()) lanes_.push_back({runner, runner});
    // It runs in conclusions, while the lanes are at work.
    whatIfRun_ = lanes_.size() == 1 ? lanes_[0].plain : trial.runner();
    if (!reference_.model) return;
    referenceFlow_.emplace(*reference_.model, reference_.graph);
    TrialSetup setup = trial.setup();
    if (setup.hooks) setup.hooks = &missingKernels_.emplace(*setup.hooks);
    for (Lane& lane : lanes_) lane.reference.emplace(reference_.model, reference_.graph, setup);
  }

  Trial::Conclusion work(size_t number, const InputRecord& record) {
    Lane& lane = lanes_[number];
    std::vector<Value> inputs = record.values;
    const std::vector<ReferenceTensor> theirs =
        withContext(reference_.label, [&] { return runReference(lane, inputs); });
    const Trace plain = withContext(request_.label, [&] { return traceRun(lane.plain, inputs); });
    if (!tally_) reference_.tensors = theirs;
    const Trace guided = tally_ ? Trace() : match(lane.plain, inputs, plain);
    Tally::Sheet sheet = tally_->startSheet(record.name, plain);
    const auto enter = [&](TensorId id, const Value& own) {
      return tally_->enter(sheet, theirs, id, own);
    };
    withContext(request_.label, [&] {
      // A state that is kept must see the guided run.
      if (guided.empty() || trial_.setup().carriesState()) {
        traceRun(lane.guided, inputs, enter);
      } else {
        for (const TensorId id : flow_.computed()) enter(id, guided[id]);
      }
    });
    return
        [this, sheet = std::move(sheet), inputs = std::move(inputs)] { conclude(sheet, inputs); };
  }

  Comparison finish() {
    judge(flow_, reference_, referenceFlow(), result_);
    // Pairing can lose track where the models part ways, which must not pass for health.
    const auto isAnOutput = [&](const ComparedTensor& each) {
      return flow_.topology().isOutput(each.match.tensor) ||
             referenceFlow_->topology().isOutput(each.match.reference);
    };
    require(result_.culprit || !referenceFlow_ || !request_.corrections.empty() ||
                std::ranges::any_of(result_.tensors, isAnOutput),
            "{}: it agrees with the model up to {}, but no output of either has a counterpart",
            reference_.label,
            nodeLabel(flow_.model(), {flow_.index(), result_.tensors.back().node}));
    if (result_.whatIf) judgeWhatIf(flow_, result_);
    notices_.insert(trial_.notices().begin(), trial_.notices().end());
    result_.notices.assign(notices_.begin(), notices_.end());
    return std::move(result_);
  }

 private:
  struct Lane {
    Runner plain;
    Runner guided;
    /// Absent for a dump.
    std::optional<Runner> reference{};
  };

  const DataFlow* referenceFlow() const { return referenceFlow_ ? &*referenceFlow_ : nullptr; }

  /// Returns the reference's tensors, with this record's values.
  std::vector<ReferenceTensor> runReference(Lane& lane, std::vector<Value>& inputs) {
    std::vector<ReferenceTensor> tensors = reference_.tensors;
    if (!lane.reference) {
      const bool mayAdopt = trial_.records().provenance() == Records::Provenance::Default;
      inputMatches_ = findDumpedInputs(flow_.graph(), inputs, reference_, mayAdopt);
      return tensors;
    }
    const Graph& graph = referenceFlow_->graph();
    if (!tally_) inputMatches_ = pairInputs(flow_.graph(), inputs, graph);
    const Trace trace =
        traceRun(*lane.reference, shareInputs(flow_.graph(), inputs, graph, inputMatches_));
    for (TensorId id = 0; id < std::ssize(trace); ++id)
      tensors[id].value = referenceFlow_->varies(id) ? trace[id] : Value();
    return tensors;
  }

  void conclude(const Tally::Sheet& sheet, const std::vector<Value>& inputs) {
    withContext(request_.label, [&] {
      tally_->add(sheet);
      if (request_.whatIf && !result_.whatIf)
        result_.whatIf = askWhatIf(flow_, result_, *request_.whatIf);
      if (result_.whatIf) addWhatIf(*whatIfRun_, inputs, sheet.values, result_);
    });
    if (!reference_.model) result_.roundingHint = roundingHint(result_, inputs, trial_.setup());
  }

  /// Returns the guided run that matching took.
  Trace match(const Runner& runner, const std::vector<Value>& inputs, const Trace& plain) {
    const PairingRequest matching{flow_,      runner,          inputs,        plain,
                                  reference_, referenceFlow(), inputMatches_, request_.corrections};
    Pairing found = withContext(request_.label, [&] { return matchTensors(matching); });
    requireCommonGround(found, plain);
    for (const std::string& misfit : found.misfits)
      notices_.insert(reference_.label + ": " + misfit);
    tally_.emplace(matching, found.matches, result_);
    return std::move(found.guided);
  }

  /// A mere adapter of the input agrees with any reference, and a shape fits many.
  void requireCommonGround(const Pairing& found, const Trace& plain) const {
    const auto isWork = [&](TensorId id) { return !flow_.topology().isInput(flow_.source(id)); };
    const bool doesWork = std::ranges::any_of(flow_.computed(), isWork);
    const auto isEvidence = [&](const TensorPair& match) {
      const bool isNamed =
          match.how == PairedBy::Name &&
          typedLike(reference_.tensors[match.reference], plain[match.tensor].type());
      return match.how == PairedBy::User ||
             ((match.agreement > 0 || isNamed) && (!doesWork || isWork(match.tensor)));
    };
    require(std::ranges::any_of(found.matches, isEvidence),
            "{}: it shares nothing with {}: no computed tensor matches by name or by values{}",
            reference_.label, request_.label,
            !found.misfits.empty() ? "; " + found.misfits[0]
            : referenceFlow_       ? ""
                                   : "; was the dump made from this input?");
  }

  Trial& trial_;
  const CompareRequest& request_;
  /// With the first record's values.
  Reference reference_;
  DataFlow flow_;
  std::optional<DataFlow> referenceFlow_;
  std::optional<MissingKernels> missingKernels_;
  std::vector<Lane> lanes_;
  std::optional<Runner> whatIfRun_;
  std::vector<TensorPair> inputMatches_;
  std::set<std::string> notices_;
  Comparison result_;
  std::optional<Tally> tally_;
};

}  // namespace

std::optional<size_t> Comparison::rowOf(NodeId node) const {
  std::optional<size_t> first;
  for (size_t row = 0; row < tensors.size(); ++row) {
    if (tensors[row].node != node) continue;
    if (tensors[row].fault) return row;
    if (!first) first = row;
  }
  return first;
}

std::vector<std::string> Comparison::remarks() const {
  std::vector<std::string> sentences;
  if (!roundingHint.empty()) sentences.push_back(roundingHint);
  if (whatIf) sentences.push_back(whatIf->verdict);
  return sentences;
}

Comparison compare(const ModelPtr& model, Reference reference, const TrialSetup& setup,
                   const CompareRequest& request) {
  Trial trial = withContext(request.label, [&] { return Trial(model, setup); });
  require(reference.model || trial.size() == 1,
          "{}: a dump holds one run, but the inputs have {}; pick one with --record",
          reference.label, plural(trial.size(), "record"));
  Comparer comparer(trial, model, std::move(reference), request);
  trial.run([&](size_t lane, const InputRecord& record) { return comparer.work(lane, record); });
  return comparer.finish();
}

}  // namespace cs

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
#include "core/inputs/inputs.h"

namespace cs {
namespace {

/// A reference model, ready to run.
struct ReferenceSide {
  ReferenceSide(const Reference& reference, const CompareRequest& request)
      : flow(*reference.model, reference.graph),
        program(reference.model, request.options),
        runner(program, reference.graph, request.inputs.isSequence, request.stop) {}

  DataFlow flow;
  Program program;
  Runner runner;
};

/// Each record takes three runs: the reference's, the model's, and the model's guided by the
/// reference.
class Comparer {
 public:
  Comparer(const ModelPtr& model, int32_t graph, Reference reference, const CompareRequest& request)
      : request_(request),
        reference_(std::move(reference)),
        flow_(*model, graph),
        program_(model, request.options),
        plainRun_(program_, graph, request.inputs.isSequence, request.stop),
        guidedRun_(plainRun_),
        whatIfRun_(plainRun_),
        result_{model, graph, request.label, reference_.label, request.options.rounding} {
    if (reference_.model) theirs_.emplace(reference_, request);
  }

  void add(InputRecord record) {
    std::vector<Value>& inputs = record.values;
    notices_.insert(record.notices.begin(), record.notices.end());
    withContext(reference_.label, [&] { runReference(inputs); });
    const Trace plain = withContext(request_.label, [&] { return plainRun_.trace(inputs); });
    const Trace guided = tally_ ? Trace() : match(inputs, plain);
    tally_->startRecord(record.name, plain);
    withContext(request_.label, [&] {
      // A sequence needs the guided run for its state.
      if (guided.empty() || request_.inputs.isSequence) {
        guidedRun_.trace(inputs,
                         [&](TensorId id, const Value& own) { return tally_->measure(id, own); });
      } else {
        for (const TensorId id : flow_.computed()) tally_->measure(id, guided[id]);
      }
      if (request_.whatIf && !result_.whatIf)
        result_.whatIf = askWhatIf(flow_, result_, *request_.whatIf);
      if (result_.whatIf) addWhatIf(whatIfRun_, inputs, tally_->record(), result_);
    });
    tally_->finishRecord();
    if (!theirs_) result_.roundingHint = roundingHint(result_, inputs, request_);
  }

  Comparison finish() {
    judge(flow_, reference_, referenceFlow(), result_);
    // Pairing can lose track where the models part ways, which must not pass for health.
    const auto isAnOutput = [&](const ComparedTensor& each) {
      return flow_.topology().isOutput(each.match.tensor) ||
             theirs_->flow.topology().isOutput(each.match.reference);
    };
    require(result_.culprit || !theirs_ || !request_.corrections.empty() ||
                std::ranges::any_of(result_.tensors, isAnOutput),
            "{}: it agrees with the model up to {}, but no output of either has a counterpart",
            reference_.label,
            nodeLabel(flow_.model(), {flow_.index(), result_.tensors.back().node}));
    if (result_.whatIf) judgeWhatIf(flow_, result_);
    result_.notices.assign(notices_.begin(), notices_.end());
    return std::move(result_);
  }

 private:
  const DataFlow* referenceFlow() const { return theirs_ ? &theirs_->flow : nullptr; }

  void runReference(std::vector<Value>& inputs) {
    if (!theirs_) {
      inputMatches_ =
          findDumpedInputs(flow_.graph(), inputs, reference_, request_.inputs.sources.empty());
      return;
    }
    const Graph& graph = theirs_->flow.graph();
    if (!tally_) inputMatches_ = pairInputs(flow_.graph(), inputs, graph);
    for (ReferenceTensor& tensor : reference_.tensors) tensor.value = {};
    const Trace trace =
        theirs_->runner.trace(shareInputs(flow_.graph(), inputs, graph, inputMatches_));
    for (TensorId id = 0; id < std::ssize(trace); ++id) {
      if (theirs_->flow.varies(id)) reference_.tensors[id].value = trace[id];
    }
  }

  /// Returns the guided run that matching took.
  Trace match(const std::vector<Value>& inputs, const Trace& plain) {
    const PairingRequest matching{
        flow_,        program_,        inputs,        plain,
        reference_,   referenceFlow(), inputMatches_, request_.corrections,
        request_.stop};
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
            : theirs_              ? ""
                                   : "; was the dump made from this input?");
  }

  const CompareRequest& request_;
  Reference reference_;
  DataFlow flow_;
  Program program_;
  Runner plainRun_;
  Runner guidedRun_;
  Runner whatIfRun_;
  std::optional<ReferenceSide> theirs_;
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
    if (!tensors[row].fault.empty()) return row;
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

Comparison compare(const ModelPtr& model, Reference reference, const CompareRequest& request) {
  const EntryPoint entry =
      withContext(request.label, [&] { return entryPoint(*model, request.signature); });
  const InputSet inputs(model, entry, request.inputs);
  const int64_t count = request.record ? 1 : inputs.size();
  require(reference.model || count == 1,
          "{}: a dump holds one run, but the inputs have {}; pick one with --record",
          reference.label, plural(count, "record"));
  Comparer comparer(model, entry.graph, std::move(reference), request);
  for (int64_t i = 0; i < count; ++i) {
    comparer.add(inputs.read(request.record.value_or(i)));
    if (request.progress) request.progress(i + 1, count);
  }
  return comparer.finish();
}

}  // namespace cs

#include "core/analysis/compare/comparison.h"

#include <algorithm>

#include "core/analysis/compare/alignment.h"
#include "core/analysis/compare/common_inputs.h"
#include "core/analysis/compare/verdict.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/convert.h"
#include "core/run/inputs.h"

namespace cs {
namespace {

/// Adds to the error of each operand's part of a CONCATENATION's result.
void addParts(const Graph& graph, const Node& node, const Value& own, const Value& reference,
              std::vector<ErrorSums>& parts) {
  const int64_t stated = node.options.integer("axis");
  const int64_t axis = stated < 0 ? stated + own.type().rank() : stated;
  const AxisSplit split = splitAt(own.shape(), axis);
  Ints lengths;
  int64_t total = 0;
  for (const TensorId id : node.inputs) {
    const TensorType& type = graph.tensors[id].type;
    total += lengths.emplace_back(axis < type.rank() ? type.dim(axis) * split.inner : 0);
  }
  if (total != split.size * split.inner) return;
  const Value reals = dequantize(own);
  const std::span<const float> ours = reals.as<float>();
  const std::span<const float> theirs = reference.as<float>();
  parts.resize(lengths.size());
  for (int64_t row = 0, at = 0; row < split.outer; ++row) {
    for (size_t i = 0; i < lengths.size(); ++i) {
      for (const int64_t end = at + lengths[i]; at < end; ++at) parts[i].add(ours[at], theirs[at]);
    }
  }
}

/// Each record takes three runs: the reference's, the model's, and the model's guided by the
/// reference.
class Comparer {
 public:
  Comparer(const ModelPtr& model, Reference reference, const CompareRequest& request)
      : request_(request),
        reference_(std::move(reference)),
        flow_(*model),
        program_(model),
        plainRun_(program_),
        guidedRun_(program_) {
    if (!reference_.model) return;
    referenceFlow_.emplace(*reference_.model);
    referenceRun_.emplace(referenceProgram_.emplace(reference_.model));
  }

  void add(std::vector<Value> inputs) {
    if (!request_.inputs.isSequence) {
      plainRun_ = guidedRun_ = Interpreter(program_);
      if (referenceRun_) referenceRun_.emplace(*referenceProgram_);
    }
    withContext(reference_.label, [&] { runReference(inputs); });
    const Trace plain =
        withContext(request_.label, [&] { return traceRun(plainRun_, inputs, request_.stop); });
    if (result_.records++ == 0) {
      const Trace guided = match(inputs, plain);
      // A sequence needs the guided run for its state.
      if (!request_.inputs.isSequence) {
        for (const TensorId id : flow_.computed()) measure(id, guided[id], plain[id]);
        return;
      }
    }
    withContext(request_.label, [&] {
      traceRun(guidedRun_, inputs, request_.stop,
               [&](TensorId id, const Value& own) { return measure(id, own, plain[id]); });
    });
  }

  Comparison finish() {
    judge(flow_, result_);
    // Matching can lose track where the models part ways, which must not pass for health.
    const auto isAnOutput = [&](const ComparedTensor& each) {
      return flow_.topology().isOutput(each.match.tensor) ||
             referenceFlow_->topology().isOutput(each.match.reference);
    };
    require(result_.culprit || !referenceFlow_ || std::ranges::any_of(result_.tensors, isAnOutput),
            "{}: it agrees with the model up to {}, but no output of either has a counterpart",
            reference_.label, nodeLabel(flow_.model(), {0, result_.tensors.back().node}));
    return std::move(result_);
  }

 private:
  void runReference(std::vector<Value>& inputs) {
    if (!referenceFlow_) {
      inputMatches_ =
          findDumpedInputs(flow_.graph(), inputs, reference_, request_.inputs.sources.empty());
      return;
    }
    const Graph& theirs = referenceFlow_->graph();
    if (result_.records == 0) inputMatches_ = pairInputs(flow_.graph(), inputs, theirs);
    const Trace trace = traceRun(
        *referenceRun_, shareInputs(flow_.graph(), inputs, theirs, inputMatches_), request_.stop);
    for (TensorId id = 0; id < std::ssize(trace); ++id) {
      if (referenceFlow_->varies(id)) reference_.tensors[id].value = trace[id];
    }
  }

  /// Returns the guided run that matching took.
  Trace match(const std::vector<Value>& inputs, const Trace& plain) {
    const MatchRequest matching{flow_,         program_,
                                inputs,        plain,
                                reference_,    referenceFlow_ ? &*referenceFlow_ : nullptr,
                                inputMatches_, request_.stop};
    auto [matches, guided] = withContext(request_.label, [&] { return matchTensors(matching); });
    requireCommonGround(matches, plain);

    rowsOf_.resize(plain.size());
    std::vector<bool> isUsed(reference_.tensors.size());
    for (const TensorMatch& match : inputMatches_) isUsed[match.reference] = true;
    for (const TensorMatch& match : matches) {
      isUsed[match.reference] = true;
      rowsOf_[match.tensor].push_back(result_.tensors.size());
      const Value typed = typedLike(reference_.tensors[match.reference], plain[match.tensor]);
      result_.tensors.push_back(
          {.match = match,
           .node = flow_.topology().producer(match.tensor),
           .referenceName = referenceName(match.reference),
           .precision = matching.precisionOf(match.tensor, match.reference),
           .isSameArithmetic = typed && isSameArithmetic(match, typed.type()),
           .referenceStep = typed && typed.type().isQuantized() ? typed.type().scale() : 0});
    }
    for (const TensorId id : flow_.computed()) {
      if (rowsOf_[id].empty()) result_.unmatched.push_back(id);
    }
    for (int32_t i = 0; i < std::ssize(isUsed); ++i) {
      if (!isUsed[i] && reference_.tensors[i].value)
        result_.unmatchedReference.push_back(referenceName(i));
    }
    return std::move(guided);
  }

  /// A mere adapter of the input agrees with any reference, and a shape fits many.
  void requireCommonGround(const std::vector<TensorMatch>& matches, const Trace& plain) const {
    const auto isWork = [&](TensorId id) { return !flow_.topology().isInput(flow_.source(id)); };
    const bool doesWork = std::ranges::any_of(flow_.computed(), isWork);
    const auto isEvidence = [&](const TensorMatch& match) {
      const bool isNamed = match.how == MatchedBy::Name &&
                           typedLike(reference_.tensors[match.reference], plain[match.tensor]);
      return (match.agreement > 0 || isNamed) && (!doesWork || isWork(match.tensor));
    };
    require(std::ranges::any_of(matches, isEvidence),
            "{}: it shares nothing with {}: no computed tensor matches by name or by values{}",
            reference_.label, request_.label,
            referenceFlow_ ? "" : "; is --input the one that the dump was made from?");
  }

  std::string referenceName(int32_t index) const {
    const std::string& name = reference_.tensors[index].name;
    return name.empty() ? fmt::format("tensor {}", index) : name;
  }

  bool isSameArithmetic(const TensorMatch& match, const TensorType& theirs) const {
    const Graph& graph = flow_.graph();
    if (!theirs.isQuantized() || !sameEncoding(theirs, graph.tensors[match.tensor].type))
      return false;
    if (!referenceFlow_) return true;
    const Node* other = referenceFlow_->producer(match.reference);
    const auto isAlike = [&](TensorId a, TensorId b) {
      return a == kNoTensor || b == kNoTensor
                 ? a == b
                 : sameEncoding(graph.tensors[a].type, referenceFlow_->graph().tensors[b].type);
    };
    return other &&
           std::ranges::equal(flow_.producer(match.tensor)->inputs, other->inputs, isAlike);
  }

  /// Returns the reference's value, for later operators to read.
  Value measure(TensorId id, const Value& local, const Value& plain) {
    Value replacement;
    for (const size_t row : rowsOf_[id]) {
      ComparedTensor& compared = result_.tensors[row];
      const ReferenceTensor& theirs = reference_.tensors[compared.match.reference];
      const Value typed = typedLike(theirs, local);
      if (!typed) {
        if (theirs.value.count() != local.count()) {
          compared.misfit =
              fmt::format("its result has the shape {}, and the reference's {}",
                          formatShape(local.shape()), formatShape(theirs.value.shape()));
        }
        continue;
      }
      const Value aligned = relaid(typed, local.shape(), compared.match.axes);
      const Value reals = dequantize(aligned);
      compared.local.add(local, reals);
      if (plain.shape() == local.shape()) compared.accumulated.add(plain, reals);
      const Node& node = *flow_.producer(id);
      if (node.code == Op::Concatenation && local.type().isQuantized())
        addParts(flow_.graph(), node, local, reals, compared.parts);
      if (!replacement) replacement = encodedAs(aligned, local.type());
    }
    return replacement;
  }

  const CompareRequest& request_;
  Reference reference_;
  DataFlow flow_;
  Program program_;
  Interpreter plainRun_;
  Interpreter guidedRun_;
  std::optional<DataFlow> referenceFlow_;
  std::optional<Program> referenceProgram_;
  std::optional<Interpreter> referenceRun_;
  std::vector<TensorMatch> inputMatches_;
  /// By tensor: its places in the result.
  std::vector<std::vector<size_t>> rowsOf_;
  Comparison result_;
};

}  // namespace

Comparison compare(const ModelPtr& model, Reference reference, const CompareRequest& request) {
  const InputSet inputs(model, withContext(request.label, [&] { return entryPoint(*model); }),
                        request.inputs);
  const int64_t count = request.record ? 1 : inputs.size();
  require(reference.model || count == 1,
          "{}: a dump holds one run, but the inputs have {}; pick one with --record",
          reference.label, plural(count, "record"));
  Comparer comparer(model, std::move(reference), request);
  std::set<std::string> notices;
  for (int64_t i = 0; i < count; ++i) {
    InputRecord record = inputs.read(request.record.value_or(i));
    notices.insert(record.notices.begin(), record.notices.end());
    comparer.add(std::move(record.values));
    if (request.progress) request.progress(i + 1, count);
  }
  Comparison comparison = comparer.finish();
  comparison.notices.assign(notices.begin(), notices.end());
  return comparison;
}

}  // namespace cs

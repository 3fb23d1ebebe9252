#include "core/diagnose/compare/encoding_ranking.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/compute/encoding.h"
#include "core/diagnose/compare/encoding_survey.h"
#include "core/diagnose/compare/guided_run.h"
#include "core/diagnose/compare/mended_run.h"
#include "core/diagnose/match/alignment.h"
#include "core/diagnose/match/structure_hints.h"
#include "core/ir/constant.h"

namespace cs {
namespace {

using Cause = EncodingLoss::Cause;

/// So many of the most needless losses are tried, and so many of the largest.
constexpr size_t kTriedOfEach = 3;
/// A loss is needless if a better choice would save about two bits,
constexpr double kNeedlessDb = 10;
/// it is to blame if it makes three quarters of an output's error,
constexpr double kDominantDb = 6;
/// and an output is harmed if that error is above one per cent.
constexpr double kHarmedDb = 40;
/// What luck may take from the gain of a few scores.
constexpr double kLuckDb = 3;

Value minus(const Value& a, const Value& b) {
  if (a.shape() != b.shape()) return a;
  Value difference = a.clone();
  std::ranges::transform(a.as<float>(), b.as<float>(), difference.writable<float>().begin(),
                         std::minus());
  return difference;
}

struct Candidate {
  EncodingLoss loss;
  /// The tensor to mend. For weights, the first matched one after them, and its row.
  TensorId mended;
  std::optional<size_t> weightsRow{};
};

class Ranker {
 public:
  Ranker(const DataFlow& flow, const Runner& runner, const Comparison& comparison,
         const std::vector<const RecordValues*>& sample)
      : flow_(flow),
        runner_(runner.stateless()),
        comparison_(comparison),
        sample_(sample),
        rowOf_(flow.graph().tensors.size()) {
    for (size_t row = comparison.tensors.size(); row-- > 0;) {
      const ComparedTensor& each = comparison.tensors[row];
      if (each.isMeasured() && !each.match.alignment.isExcerpt()) rowOf_[each.match.tensor] = row;
    }
  }

  std::vector<EncodingLoss> rank() {
    for (const TensorId id : flow_.graph().inputs) addTensor(id);
    for (const TensorId id : flow_.computed()) addTensor(id);
    addWeights();
    std::vector<EncodingLoss> losses;
    for (const Candidate* candidate : shortlist()) losses.push_back(measured({candidate}));
    const auto byGain = [&] { std::ranges::stable_sort(losses, std::greater(), &EncodingLoss::gainDb); };
    byGain();
    if (!losses.empty() && losses[0].gainDb < kDominantDb) addCommonLoss(losses);
    byGain();
    return losses;
  }

 private:
  /// The reference's, or else what the model gives in float from the reference's.
  Value trueValueOf(const RecordValues& record, TensorId id) const {
    const std::vector<TensorId>& inputs = flow_.graph().inputs;
    if (flow_.topology().isInput(id))
      return realsOf(record.inputs.given[std::ranges::find(inputs, id) - inputs.begin()]);
    return rowOf_[id] ? realsOf(record.tensors[*rowOf_[id]].reference) : record.exact[id];
  }

  EncodingSurvey surveyOf(TensorId id) const {
    const TensorType& type = flow_.typeOf(id);
    EncodingSurvey survey(type, channelAxisOf(flow_, id, type.shape));
    for (const RecordValues* record : sample_) {
      const Value reals = trueValueOf(*record, id);
      if (reals && reals.dtype() == DType::Float32) survey.add(reals);
    }
    return survey;
  }

  bool inheritsScale(TensorId id) const {
    const Node* node = flow_.producer(id);
    return node && !operatorOf(*node).has(Trait::IsLinearLayer) &&
           std::ranges::any_of(flow_.dataInputs(*node), [&](TensorId input) {
             return sameEncoding(flow_.typeOf(input), flow_.typeOf(id));
           });
  }

  /// The CONCATENATION whose scale the tensor has, if there is one.
  NodeId joinOf(TensorId id) const {
    for (const NodeId reader : flow_.topology().readers(id)) {
      const Node& node = flow_.graph().nodes[reader];
      if (!flow_.varies(node.output()) || !sameEncoding(flow_.typeOf(id), flow_.typeOf(node.output())))
        continue;
      if (node.code == Op::Concatenation) return reader;
      if (operatorOf(node).has(Trait::Adapts) && flow_.source(node.output()) == flow_.source(id) &&
          flow_.topology().readers(id).size() == 1)
        return joinOf(node.output());
    }
    return kNoNode;
  }

  const Value* referenceOf(const RecordValues& record, TensorId id) const {
    const Value* value = rowOf_[id] ? &record.tensors[*rowOf_[id]].reference : nullptr;
    return value && *value ? value : nullptr;
  }

  void addTensor(TensorId id) {
    const TensorType& type = flow_.typeOf(id);
    if (!type.isQuantized() || type.isPerChannel() || !(type.scale() > 0) || inheritsScale(id)) return;
    const Value* theirs = referenceOf(*sample_[0], id);
    if (theirs && sameEncoding(theirs->type(), type)) return;
    const EncodingSurvey survey = surveyOf(id);
    EncodingLoss loss = survey.loss();
    if (std::min(loss.clippingDb, loss.coarsenessDb) >= kExactDb / 2) return;
    loss.node = flow_.topology().producer(id);
    loss.tensor = id;
    const Node* node = flow_.producer(id);
    // Such a result is to have the range of its function, whatever the data.
    constexpr double kWidestFixedRange = 2.1;
    if (node && operatorOf(*node).has(Trait::HasFixedRange) && loss.cause != Cause::Clipping &&
        survey.range() < kWidestFixedRange)
      loss.avoidableDb = 0;
    if (const NodeId join = loss.cause == Cause::WideRange ? joinOf(id) : kNoNode; join != kNoNode) {
      const double fold = surveyOf(flow_.graph().nodes[join].output()).span() / survey.span();
      if (40 * std::log10(fold) > loss.avoidableDb) {
        blameSharedScale(loss, tensorLabel(flow_.graph(), flow_.source(id)), fold);
        loss.node = join;
      }
    }
    candidates_.push_back({std::move(loss), id});
  }

  /// The weights between two matched tensors show only together, so the worst stand for all.
  void addWeights() {
    std::vector<std::optional<size_t>> nextRow = rowOf_;
    std::map<size_t, std::pair<double, NodeId>> worstBefore;
    for (auto id = flow_.computed().rbegin(); id != flow_.computed().rend(); ++id) {
      if (!nextRow[*id]) continue;
      const Node& node = *flow_.producer(*id);
      for (const TensorId input : flow_.dataInputs(node)) {
        if (!rowOf_[input]) nextRow[input] = nextRow[*id];
      }
      const TensorId weights = weightsOf(flow_, node);
      if (weights == kNoTensor || !flow_.typeOf(weights).isQuantized()) continue;
      const Shape& shape = flow_.typeOf(*id).shape;
      const double headroom =
          weightHeadroom(decodeConstant(flow_.graph(), weights), shape.empty() ? 1 : shape.back());
      std::pair<double, NodeId>& worst = worstBefore[*nextRow[*id]];
      worst = std::max(worst, {headroom, flow_.topology().producer(*id)});
    }
    for (const auto& [row, worst] : worstBefore) {
      const ComparedTensor& compared = comparison_.tensors[row];
      ErrorSums sums;
      for (const RecordValues* record : sample_) {
        const Value error = weightsErrorOf(*record, row);
        if (!error) continue;
        const Value wanted = realsOf(record->tensors[row].reference);
        sums += errorsByChannel(minus(wanted, error), wanted, {})[0];
      }
      if (sums.isEmpty() || compared.fault) continue;
      EncodingLoss loss{.node = worst.second,
                        .tensor = weightsOf(flow_, flow_.graph().nodes[worst.second]),
                        .clippingDb = kExactDb,
                        .coarsenessDb = sums.sqnr()};
      blameWeights(loss, flow_.typeOf(loss.tensor), worst.first);
      // Against a reference with the same weights, this error is only its rounding of the result.
      const Value& theirs = sample_[0]->tensors[row].reference;
      if (theirs && theirs.type().isQuantized() && compared.account.actual < compared.account.negligible)
        continue;
      candidates_.push_back({std::move(loss), compared.match.tensor, row});
    }
  }

  /// What is left when the operators before a row compute in float from the reference's values.
  Value weightsErrorOf(const RecordValues& record, size_t row) const {
    const TensorId id = comparison_.tensors[row].match.tensor;
    const Value& exact = record.exact[id];
    const Value wanted = realsOf(record.tensors[row].reference);
    if (!exact || !wanted || exact.dtype() != DType::Float32 || wanted.dtype() != DType::Float32 ||
        exact.shape() != wanted.shape())
      return {};
    return minus(clampedTo(exact, flow_.typeOf(id)), clampedTo(wanted, flow_.typeOf(id)));
  }

  std::vector<const Candidate*> shortlist() const {
    std::vector<const Candidate*> all;
    for (const Candidate& each : candidates_) all.push_back(&each);
    std::ranges::stable_sort(all, std::greater(), [](auto* each) { return each->loss.avoidableDb; });
    const size_t needless = std::min(all.size(), kTriedOfEach + 2);
    std::ranges::stable_sort(all.begin() + static_cast<int64_t>(needless), all.end(), {}, [](auto* each) {
      return std::min(each->loss.clippingDb, each->loss.coarsenessDb);
    });
    all.resize(std::min(all.size(), needless + kTriedOfEach));
    return all;
  }

  /// A quantizer's mistake is made in every layer, and then no single one stands out.
  void addCommonLoss(std::vector<EncodingLoss>& losses) {
    std::map<Cause, std::vector<const Candidate*>> needless;
    for (const Candidate& each : candidates_) {
      if (each.loss.avoidableDb >= kNeedlessDb) needless[each.loss.cause].push_back(&each);
    }
    const auto most = std::ranges::max_element(needless, {}, [](const auto& each) { return each.second.size(); });
    if (most == needless.end() || most->second.size() < 2) return;
    EncodingLoss common = measured(most->second);
    if (common.gainDb < kDominantDb) return;
    std::erase_if(losses, [&](const EncodingLoss& each) { return each.tensor == common.tensor; });
    losses.push_back(std::move(common));
  }

  Mends mendsFor(const std::vector<const Candidate*>& candidates, const RecordValues& record) const {
    Mends mends;
    for (const Candidate* each : candidates) {
      const TensorType& type = flow_.typeOf(each->mended);
      const Value* theirs = referenceOf(record, each->mended);
      if (each->weightsRow) {
        const Value error = weightsErrorOf(record, *each->weightsRow);
        if (!error) continue;
        mends[each->mended] = [error, &type](const Value& unrounded) {
          return encodedAs(minus(clampedTo(unrounded, type), error), type);
        };
      } else if (theirs && theirs->type().isQuantized()) {
        mends[each->mended] = [theirs](const Value& unrounded) {
          return encodedAs(unrounded, theirs->type());
        };
      } else {
        // A range may stand in for an activation.
        mends[each->mended] = [&type, clips = each->loss.cause == Cause::Clipping](const Value& x) {
          return clips ? x : clampedTo(x, type);
        };
      }
    }
    return mends;
  }

  /// The first one's loss, with what the outputs gain without all of them.
  EncodingLoss measured(const std::vector<const Candidate*>& candidates) {
    struct Errors {
      std::vector<ErrorSums> before;
      std::vector<ErrorSums> after;
      bool isTouched = false;
    };
    std::map<size_t, Errors> byRow;
    for (const ComparedOutput& output : comparison_.outputs) byRow[output.row], byRow[output.logitsRow];
    for (const RecordValues* record : sample_) {
      const Trace trace = runMended(flow_, runner_, record->inputs, mendsFor(candidates, *record));
      for (auto& [row, errors] : byRow) {
        const TensorPair& pair = comparison_.tensors[row].match;
        const auto& [plain, local, wanted] = record->tensors[row];
        const Value mended = excerptOf(trace[pair.tensor], pair.alignment);
        if (!plain || !mended || plain.shape() != mended.shape()) continue;
        errors.isTouched |= !identical(plain, mended);
        addParts(errors.before, errorsByPart(flow_, pair.tensor, plain, wanted));
        addParts(errors.after, errorsByPart(flow_, pair.tensor, mended, wanted));
      }
    }
    EncodingLoss loss = candidates[0]->loss;
    loss.together = std::ssize(candidates);
    loss.gainDb = -kExactDb;
    // A lone score is right or wrong by luck.
    const auto isLone = [&](const ComparedOutput& output) {
      return comparison_.tensors[output.row].local.whole().count == comparison_.records;
    };
    const bool hasMore = !std::ranges::all_of(comparison_.outputs, isLone);
    for (const ComparedOutput& output : comparison_.outputs) {
      const Errors& own = byRow[output.row];
      const Errors& logits = byRow[output.logitsRow];
      for (size_t part = 0; part < own.before.size() && !(hasMore && isLone(output)); ++part) {
        const auto gainOf = [](const Errors& errors, size_t i) {
          return errors.after[i].sqnr() - errors.before[i].sqnr();
        };
        double gain = gainOf(own, part);
        if (output.logitsRow != output.row && logits.isTouched && logits.before.size() == own.before.size())
          gain = std::min(gain + kLuckDb, gainOf(logits, part));
        if (gain <= loss.gainDb) continue;
        loss.gainDb = gain;
        loss.outputDb = own.before[part].sqnr();
        loss.outputDbWithout = own.after[part].sqnr();
      }
    }
    return loss;
  }

  const DataFlow& flow_;
  Runner runner_;
  const Comparison& comparison_;
  const std::vector<const RecordValues*>& sample_;
  std::vector<std::optional<size_t>> rowOf_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<EncodingLoss> rankEncodingLosses(const DataFlow& flow, const Runner& runner,
                                             const Comparison& comparison,
                                             const std::vector<const RecordValues*>& sample) {
  const OutputGap* widest = widestGap(comparison.gaps);
  if (!widest || widest->sqnr() >= kExactDb) return {};
  return Ranker(flow, runner, comparison, sample).rank();
}

const EncodingLoss* lossToBlame(const Comparison& comparison) {
  const bool fails = std::ranges::any_of(
      comparison.gaps, [&](const OutputGap& gap) { return gap.isBelow(comparison.leastDb()); });
  const double harmedDb = comparison.toleranceDb.value_or(kHarmedDb);
  for (const bool mustBeNeedless : {true, false}) {
    for (const EncodingLoss& loss : comparison.losses) {
      const bool isNeedless = loss.avoidableDb >= kNeedlessDb;
      if (loss.gainDb >= kDominantDb && (fails || loss.outputDb < harmedDb) &&
          (mustBeNeedless ? isNeedless : fails))
        return &loss;
    }
  }
  return nullptr;
}

}  // namespace cs

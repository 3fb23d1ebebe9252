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

/// So many of the largest losses are tried, and of the most needless ones of either sort.
constexpr int64_t kTriedOfEach = 3;
/// A loss is needless if a better choice would save two and a half bits,
constexpr double kNeedlessDb = 15;
/// it is to blame if it makes three quarters of an output's error,
constexpr double kDominantDb = 6;
/// and an output is harmed if that error is above one per cent.
constexpr double kHarmedDb = 40;
/// Every network has unequal channels, so they are no mistake, unless the error is above ten per
/// cent.
constexpr double kRuinedDb = 20;
/// Failing outputs are put down even to a needed loss, if it makes fifteen sixteenths of the error.
constexpr double kOverwhelmingDb = 12;
/// A faulty operator is certain, so an earlier loss goes first only with nine tenths of the error.
constexpr double kBeforeFaultDb = 10;
/// What luck may take from the gain of a few scores.
constexpr double kLuckDb = 3;

bool isInherent(const EncodingLoss& loss) {
  return loss.cause == Cause::UnequalChannels || loss.cause == Cause::UnequalWeights;
}

/// The energy of n draws of a noise is known to a share of sqrt(2 / n).
double standardErrorDb(const ErrorSums& sums) {
  return 10 * std::log10(1 + std::sqrt(2 / std::max(1.0, static_cast<double>(sums.count))));
}

bool failsOutputs(const Comparison& comparison) {
  return std::ranges::any_of(
      comparison.gaps, [&](const OutputGap& gap) { return gap.isBelow(comparison.leastDb()); });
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
        rowOf_(flow.graph().tensors.size()),
        ends_(comparison.outputs),
        leadsToEnd_(rowOf_.size(), true) {
    for (size_t row = comparison.tensors.size(); row-- > 0;) {
      const ComparedTensor& each = comparison.tensors[row];
      if (each.isMeasured() && !each.match.alignment.isExcerpt()) rowOf_[each.match.tensor] = row;
    }
    const auto faulty = std::ranges::find_if(comparison.tensors, &ComparedTensor::faultReason);
    if (faulty != comparison.tensors.end()) endBefore(faulty->match.tensor);
  }

  std::vector<EncodingLoss> rank(GainBaseline baseline) {
    for (const TensorId id : flow_.graph().inputs) addTensor(id);
    for (const TensorId id : flow_.computed()) addTensor(id);
    if (ends_.empty()) return {};
    baseline == GainBaseline::Reference ? addWeights() : runUnrounded();
    std::vector<EncodingLoss> losses;
    for (const Candidate* candidate : shortlist())
      losses.push_back(measured(withReadersWeights(candidate)));
    const auto byGain = [&] {
      std::ranges::stable_sort(losses, std::greater(), &EncodingLoss::gainDb);
    };
    byGain();
    if (!losses.empty() && losses[0].gainDb < kDominantDb) addCommonLoss(losses);
    byGain();
    return losses;
  }

 private:
  void runUnrounded() {
    Mends mends;
    for (const TensorId id : flow_.computed()) {
      const TensorType& type = flow_.typeOf(id);
      if (type.isQuantized()) mends[id] = [&type](const Value& x) { return clampedTo(x, type); };
    }
    for (const RecordValues* record : sample_) {
      const Trace trace = runMended(flow_, runner_, record->inputs, mends);
      for (const ComparedOutput& output : ends_) {
        for (const size_t row : {output.row, output.logitsRow}) {
          const TensorPair& pair = comparison_.tensors[row].match;
          unrounded_[{record, row}] = excerptOf(trace[pair.tensor], pair.alignment);
        }
      }
    }
  }

  /// Makes the nearest matched tensors before this one the ends.
  void endBefore(TensorId faulty) {
    ends_.clear();
    leadsToEnd_.assign(leadsToEnd_.size(), false);
    std::vector<bool> isInStretch(leadsToEnd_);
    isInStretch[faulty] = true;
    for (auto id = flow_.computed().rbegin(); id != flow_.computed().rend(); ++id) {
      if (isInStretch[*id] && *id != faulty && rowOf_[*id]) {
        ends_.push_back({*rowOf_[*id], *rowOf_[*id]});
        isInStretch[*id] = false;
        leadsToEnd_[*id] = true;
      }
      for (const TensorId input : flow_.dataInputs(*flow_.producer(*id))) {
        isInStretch[input] = isInStretch[input] || isInStretch[*id];
        leadsToEnd_[input] = leadsToEnd_[input] || leadsToEnd_[*id];
      }
    }
  }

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
      if (!flow_.varies(node.output()) ||
          !sameEncoding(flow_.typeOf(id), flow_.typeOf(node.output())))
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
    if (!leadsToEnd_[id] || !type.isQuantized() || type.isPerChannel() || !(type.scale() > 0) ||
        inheritsScale(id))
      return;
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
    if (const NodeId join = loss.cause == Cause::WideRange ? joinOf(id) : kNoNode;
        join != kNoNode) {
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
      if (!leadsToEnd_[*id] || weights == kNoTensor || !flow_.typeOf(weights).isQuantized())
        continue;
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
        const auto [exact, wanted] = weightsErrorOf(*record, row);
        if (exact) sums += errorsByChannel(exact, wanted, {})[0];
      }
      if (sums.isEmpty() || compared.fault) continue;
      EncodingLoss loss{.node = worst.second,
                        .tensor = weightsOf(flow_, flow_.graph().nodes[worst.second]),
                        .clippingDb = kExactDb,
                        .coarsenessDb = sums.sqnr()};
      blameWeights(loss, flow_.typeOf(loss.tensor), worst.first);
      // Against a reference with the same weights, this error is only its rounding of the result.
      const Value& theirs = sample_[0]->tensors[row].reference;
      if (theirs && theirs.type().isQuantized() &&
          compared.account.actual < compared.account.negligible)
        continue;
      candidates_.push_back({std::move(loss), compared.match.tensor, row});
    }
  }

  /// What the operators before a row give in float from the reference's values, and what they
  /// should.
  std::pair<Value, Value> weightsErrorOf(const RecordValues& record, size_t row) const {
    const TensorId id = comparison_.tensors[row].match.tensor;
    const Value& exact = record.exact[id];
    const Value wanted = realsOf(record.tensors[row].reference);
    if (!exact || !wanted || exact.dtype() != DType::Float32 || wanted.dtype() != DType::Float32 ||
        exact.shape() != wanted.shape())
      return {};
    return {clampedTo(exact, flow_.typeOf(id)), clampedTo(wanted, flow_.typeOf(id))};
  }

  std::vector<const Candidate*> shortlist() const {
    std::vector<const Candidate*> left;
    for (const Candidate& each : candidates_) left.push_back(&each);
    std::vector<const Candidate*> chosen;
    const auto takeBest = [&](FunctionRef<double(const EncodingLoss&)> merit) {
      std::ranges::stable_sort(left, std::greater(), [&](auto* each) { return merit(each->loss); });
      const auto end = left.begin() + std::min(std::ssize(left), kTriedOfEach);
      chosen.insert(chosen.end(), left.begin(), end);
      left.erase(left.begin(), end);
    };
    takeBest(
        [](const EncodingLoss& loss) { return -std::min(loss.clippingDb, loss.coarsenessDb); });
    takeBest([](const EncodingLoss& loss) { return isInherent(loss) ? 0 : loss.avoidableDb; });
    takeBest([](const EncodingLoss& loss) { return loss.avoidableDb; });
    return chosen;
  }

  /// The weights that read unequal channels make up for them, and are unequal too.
  std::vector<const Candidate*> withReadersWeights(const Candidate* candidate) const {
    std::vector<const Candidate*> all{candidate};
    if (candidate->loss.cause != Cause::UnequalChannels) return all;
    const std::span<const NodeId> readers = flow_.topology().readers(candidate->mended);
    for (const Candidate& each : candidates_) {
      if (each.weightsRow && std::ranges::binary_search(readers, each.loss.node))
        all.push_back(&each);
    }
    return all;
  }

  /// A quantizer's mistake is made in every layer, and then no single one stands out.
  void addCommonLoss(std::vector<EncodingLoss>& losses) {
    std::map<Cause, std::vector<const Candidate*>> byCause;
    for (const Candidate& each : candidates_) byCause[each.loss.cause].push_back(&each);
    for (auto& [cause, alike] : byCause) {
      const auto isNeedless = [](const Candidate* each) {
        return each->loss.avoidableDb >= kNeedlessDb;
      };
      const auto slighter = std::ranges::stable_partition(alike, isNeedless);
      const auto needless = slighter.begin() - alike.begin();
      // Where most layers show the mistake plainly, the rest have it too.
      if (2 * needless <= std::ssize(alike)) alike.resize(needless);
      // Without all their unequal channels, even sound networks would do far better.
      if (needless < 2 || (cause == Cause::UnequalChannels && !failsOutputs(comparison_))) continue;
      const auto costliest = std::ranges::find(losses, cause, &EncodingLoss::cause);
      std::ranges::stable_partition(alike, [&](const Candidate* each) {
        return costliest != losses.end() && each->loss.tensor == costliest->tensor &&
               isNeedless(each);
      });
      std::vector<const Candidate*> all;
      for (const Candidate* each : alike)
        std::ranges::copy(withReadersWeights(each), back_inserter(all));
      EncodingLoss common = measured(all);
      if (common.gainDb < kDominantDb) continue;
      common.together = std::ssize(alike);
      std::erase_if(losses, [&](const EncodingLoss& each) { return each.tensor == common.tensor; });
      losses.push_back(std::move(common));
    }
  }

  Mends mendsFor(const std::vector<const Candidate*>& candidates,
                 const RecordValues& record) const {
    // After many mends the run no longer rounds as the reference did, and to round as finely would
    // count the reference's noise twice.
    const auto isSetAside = [&](const Candidate& each, const TensorType& theirs) {
      return candidates.size() > 1 && each.loss.cause == Cause::WideRange &&
             flow_.typeOf(each.mended).scale() > 2 * theirs.scale();
    };
    Mends mends;
    for (const Candidate* each : candidates) {
      const TensorType& type = flow_.typeOf(each->mended);
      const Value* theirs = referenceOf(record, each->mended);
      if (each->weightsRow) {
        const std::pair<Value, Value> error = weightsErrorOf(record, *each->weightsRow);
        if (!error.first) continue;
        mends[each->mended] = [error, &type](const Value& unrounded) {
          return encodedAs(shifted(clampedTo(unrounded, type), error.second, error.first), type);
        };
      } else if (theirs && theirs->type().isQuantized() && !isSetAside(*each, theirs->type())) {
        mends[each->mended] = [theirs](const Value& unrounded) {
          return encodedAs(unrounded, theirs->type());
        };
      } else {
        // Where the true values keep to the range, it may stand in for an activation.
        mends[each->mended] = [&type, clips = each->loss.clippingDb < kExactDb / 2](
                                  const Value& x) { return clips ? x : clampedTo(x, type); };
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
    for (const ComparedOutput& output : ends_) byRow[output.row], byRow[output.logitsRow];
    for (const RecordValues* record : sample_) {
      const Trace trace = runMended(flow_, runner_, record->inputs, mendsFor(candidates, *record));
      for (auto& [row, errors] : byRow) {
        const TensorPair& pair = comparison_.tensors[row].match;
        const auto& [plain, local, reference] = record->tensors[row];
        const Value& wanted = unrounded_.empty() ? reference : unrounded_.at({record, row});
        const Value mended = excerptOf(trace[pair.tensor], pair.alignment);
        if (!plain || !mended || plain.shape() != mended.shape()) continue;
        errors.isTouched |= !identical(plain, mended);
        addParts(errors.before, errorsByPart(flow_, pair.tensor, plain, wanted));
        addParts(errors.after, errorsByPart(flow_, pair.tensor, mended, wanted));
      }
    }
    EncodingLoss loss = candidates[0]->loss;
    loss.gainDb = -kExactDb;
    loss.isAgainstUnrounded = !unrounded_.empty();
    // A lone score is right or wrong by luck.
    const auto isLone = [&](const ComparedOutput& output) {
      return comparison_.tensors[output.row].local.whole().count == comparison_.records;
    };
    const bool hasMore = !std::ranges::all_of(ends_, isLone);
    for (const ComparedOutput& output : ends_) {
      const Errors& own = byRow[output.row];
      const Errors& logits = byRow[output.logitsRow];
      for (size_t part = 0; part < own.before.size() && !(hasMore && isLone(output)); ++part) {
        const auto gainOf = [](const Errors& errors, size_t i) {
          return errors.after[i].sqnr() - errors.before[i].sqnr();
        };
        // A saturated softmax hides any error of its logits, but makes it harmless to clip them.
        const bool hasLogits = logits.isTouched && logits.before.size() == own.before.size();
        const Errors& shown = hasLogits ? logits : own;
        double gain = gainOf(shown, part);
        if (loss.cause == Cause::Clipping) gain = std::min(gain, gainOf(own, part) + kLuckDb);
        if (gain <= loss.gainDb) continue;
        const Errors& worse = own.before[part].sqnr() <= shown.before[part].sqnr() ? own : shown;
        loss.gainDb = gain;
        loss.gainErrorDb = standardErrorDb(shown.after[part]);
        loss.isInPart = own.before.size() > 1;
        loss.outputDb = worse.before[part].sqnr();
        loss.outputDbWithout = worse.after[part].sqnr();
        loss.shownAt =
            comparison_.tensors[&worse == &own ? output.row : output.logitsRow].match.tensor;
      }
    }
    return loss;
  }

  const DataFlow& flow_;
  Runner runner_;
  const Comparison& comparison_;
  const std::vector<const RecordValues*>& sample_;
  std::vector<std::optional<size_t>> rowOf_;
  std::vector<ComparedOutput> ends_;
  std::vector<bool> leadsToEnd_;
  std::vector<Candidate> candidates_;
  /// By record and row: what stands in for the reference at the ends, if anything does.
  std::map<std::pair<const RecordValues*, size_t>, Value> unrounded_;
};

}  // namespace

std::vector<EncodingLoss> rankEncodingLosses(const DataFlow& flow, const Runner& runner,
                                             const Comparison& comparison,
                                             const std::vector<const RecordValues*>& sample,
                                             GainBaseline baseline) {
  const OutputGap* widest = widestGap(comparison.gaps);
  if (!widest || widest->sqnr() >= (baseline == GainBaseline::Reference ? kExactDb : kRuinedDb))
    return {};
  return Ranker(flow, runner, comparison, sample).rank(baseline);
}

const EncodingLoss* lossToBlame(const Comparison& comparison, bool precedesFault) {
  const bool fails = !precedesFault && failsOutputs(comparison);
  const auto isNeedlessAndHarms = [&](const EncodingLoss& loss) {
    if (loss.avoidableDb < kNeedlessDb) return false;
    // No range is made for random numbers, so they show only one that ruins its tensor.
    if (comparison.hasRandomInputs &&
        std::min(loss.clippingDb, loss.coarsenessDb) >= OutputGap::kLeastDb)
      return false;
    if (precedesFault && (isInherent(loss) || loss.gainDb < kBeforeFaultDb)) return false;
    if (fails) return true;
    return loss.gainDb - loss.gainErrorDb >= kDominantDb &&
           loss.outputDb <
               comparison.toleranceDb.value_or(isInherent(loss) ? kRuinedDb : kHarmedDb);
  };
  for (const EncodingLoss& loss : comparison.losses) {
    if (loss.gainDb >= kDominantDb && isNeedlessAndHarms(loss)) return &loss;
  }
  const bool hasOneCause =
      fails && !comparison.losses.empty() && comparison.losses[0].gainDb >= kOverwhelmingDb;
  return hasOneCause ? comparison.losses.data() : nullptr;
}

}  // namespace cs

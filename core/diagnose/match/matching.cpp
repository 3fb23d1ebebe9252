#include "core/diagnose/match/matching.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/diagnose/match/alignment.h"
#include "core/diagnose/match/hints.h"

namespace cs {
namespace {

/// Fewer elements than this are alike by chance.
constexpr int64_t kFewestTelling = 4;
/// How many tensors ahead a better partner or a recovery is looked for.
constexpr size_t kLookAhead = 24;
/// A wrong tensor, pooled or added to a right one, can pass the limit for noise, but hardly this.
constexpr double kRecoveredDb = 25;
constexpr int kMostTrials = 96;
/// Among more tensors of one size than this, those of another magnitude are not even sampled.
constexpr size_t kCrowd = 256;

/// The root of the sum of squares, which no layout changes. NaN unless the value is float.
double magnitudeOf(const Value& value) {
  if (!value || value.dtype() != DType::Float32) return NAN;
  double sum = 0;
  for (const double x : value.as<float>()) sum += x * x;
  return std::sqrt(sum);
}

/// Matches during a run in which each matched tensor is replaced by its reference. Every operator
/// then computes from right inputs, so tensors are recognised even after a fault.
class Pairer {
 public:
  explicit Pairer(const PairingRequest& request)
      : request_(request),
        flow_(request.flow),
        tensors_(request.reference.tensors),
        hints_(request) {
    for (int32_t i = 0; i < std::ssize(tensors_); ++i) {
      if (tensors_[i].value) bySize_[tensors_[i].value.count()].push_back(i);
    }
    isReserved_.resize(tensors_.size());
    for (const Correction& correction : request.corrections) {
      require(flow_.varies(correction.tensor), "'{}' does not depend on the inputs",
              tensorLabel(flow_.graph(), correction.tensor));
      corrected_[correction.tensor] = correction.reference;
    }
    for (const auto& [tensor, index] : corrected_) {
      if (index != Correction::kUnmatched) isReserved_[index] = true;
    }
    magnitudes_.resize(tensors_.size(), NAN);
    for (const auto& [size, group] : bySize_) {
      if (group.size() <= kCrowd) continue;
      for (const int32_t i : group) magnitudes_[i] = magnitudeOf(tensors_[i].value);
    }
  }

  /// `assumed` pairs are taken whatever their values.
  Pairing run(const std::vector<TensorPair>& assumed) {
    matches_.clear();
    counterparts_.assign(request_.plain.size(), -1);
    misfits_.clear();
    isTaken_ = isReserved_;
    for (const TensorPair& input : request_.inputMatches) {
      counterparts_[input.tensor] = input.reference;
      isTaken_[input.reference] = true;
    }
    for (const TensorPair& match : assumed) isTaken_[match.reference] = true;
    Runner runner = request_.runner.stateless();
    guided_ = traceRun(runner, request_.inputs, [&](TensorId id, const Value& own) {
      if (!flow_.varies(id)) return Value();
      const size_t first = matches_.size();
      if (const auto given = std::ranges::find(assumed, id, &TensorPair::tensor);
          given != assumed.end()) {
        take(*given);
      } else {
        corrected_.contains(id) ? takeCorrection(id, own) : match(id, own);
      }
      if (matches_.size() == first) return Value();
      const TensorPair& match = matches_[first];
      const Value aligned = alignedWith(own.type(), tensors_[match.reference], match.axes);
      return aligned ? encodedAs(aligned, own.type()) : aligned;
    });
    return {matches_, guided_, misfits_};
  }

  /// After a run: pairs of a left-over dumped tensor and a tensor of its shape that nothing has
  /// cleared, with the earliest of both first.
  std::vector<TensorPair> guesses() const {
    std::vector<bool> isCleared(counterparts_.size());
    for (const TensorPair& match : matches_)
      isCleared[match.tensor] = match.agreement >= kRecoveredDb;
    for (auto id = flow_.computed().rbegin(); id != flow_.computed().rend(); ++id) {
      if (!isCleared[*id]) continue;
      for (const TensorId input : flow_.dataInputs(*flow_.producer(*id)))
        isCleared[input] = isCleared[input] || counterparts_[input] < 0;
    }
    std::multimap<int, TensorPair> ranked;
    int leftOver = 0;
    for (int32_t index = 0; index < std::ssize(tensors_) && leftOver < kMostTrials; ++index) {
      if (isTaken_[index] || !mayGuess(index)) continue;
      int rank = leftOver;
      for (const TensorId id : flow_.computed()) {
        if (isCleared[id] || counterparts_[id] >= 0 || corrected_.contains(id) ||
            rank > kMostTrials)
          continue;
        const std::optional<Alignment> alignment = align(guided_[id], tensors_[index]);
        if (alignment && hasShapeOf(guided_[id].shape(), alignment->axes, tensors_[index]))
          ranked.emplace(rank++, TensorPair{id, index, PairedBy::Shape, alignment->axes});
      }
      leftOver += rank > leftOver;
    }
    std::vector<TensorPair> guesses;
    for (const auto& [rank, guess] : ranked) guesses.push_back(guess);
    return guesses;
  }

  double likenessOf(const TensorPair& guess) const {
    return align(guided_[guess.tensor], tensors_[guess.reference])->likeness;
  }

 private:
  static bool hasShapeOf(const Shape& shape, const Ints& axes, const ReferenceTensor& reference) {
    Shape ours = axes.empty() ? shape : permuted(shape, axes);
    Shape theirs = reference.value.shape();
    std::erase(ours, 1);
    std::erase(theirs, 1);
    return reference.form != ReferenceTensor::Form::Array || ours == theirs;
  }

  /// A log also holds counters and timings. And the user may have removed a match of that name.
  bool mayGuess(int32_t index) const {
    const ReferenceTensor& tensor = tensors_[index];
    return !hints_.isNamed(index) &&
           (!tensor.isPrinted() || tensor.value.count() >= kFewestTelling);
  }

  std::string misfitOf(TensorId id, const Value& own, int32_t index) const {
    const ReferenceTensor& theirs = tensors_[index];
    const std::string content =
        !theirs.value ? "nothing that depends on the inputs"
        : theirs.isPrinted()
            ? plural(theirs.value.count(), theirs.resolution > 0 ? "number" : "integer")
        : theirs.form == ReferenceTensor::Form::Raw ? plural(theirs.value.count(), "byte")
                                                    : formatType(theirs.value.type());
    return fmt::format("the reference's '{}' holds {}, which '{}', {}, cannot take",
                       printable(request_.reference.labelOf(index)), content,
                       tensorLabel(flow_.graph(), id), formatType(own.type()));
  }

  void takeCorrection(TensorId id, const Value& own) {
    const int32_t index = corrected_.at(id);
    if (index == Correction::kUnmatched) return;
    const std::optional<Alignment> alignment = align(own, tensors_[index]);
    if (!alignment) fail("{}", misfitOf(id, own, index));
    const bool agrees = alignment->likeness >= limitOf(id, index);
    take({id, index, PairedBy::User, alignment->axes, agrees ? alignment->likeness : 0});
  }

  double limitOf(TensorId id, int32_t index) const {
    return noiseLimitDb(request_.precisionOf(id, index));
  }

  void take(const TensorPair& match) {
    if (counterparts_[match.tensor] < 0) counterparts_[match.tensor] = match.reference;
    isTaken_[match.reference] = true;
    matches_.push_back(match);
  }

  void match(TensorId id, const Value& own) {
    const Node& node = *flow_.producer(id);
    std::optional<TensorPair> agreeing;
    std::optional<TensorPair> differing;
    std::pair<int, double> belief{1, -INFINITY};
    for (const Hints::Hint& hint : hints_.of(id, counterparts_)) {
      const ReferenceTensor& theirs = tensors_[hint.reference];
      const bool isVouched = hint.trust >= Hints::kVouched;
      if (!theirs.value || isReserved_[hint.reference] || (isTaken_[hint.reference] && !isVouched))
        continue;
      const std::optional<Alignment> alignment = align(own, theirs);
      if (!alignment) {
        if (theirs.form != ReferenceTensor::Form::Array) {
          misfits_.push_back(misfitOf(id, own, hint.reference));
        } else if (hint.trust > Hints::kVouched && theirs.value.count() != own.count()) {
          // The same operator under the same name, with a result of another size.
          differing = {id, hint.reference, hint.how};
          belief = {hint.trust, 0};
        }
      } else if (alignment->likeness >= limitOf(id, hint.reference)) {
        if (agreeing && alignment->likeness <= agreeing->agreement + 3) continue;
        agreeing = {id, hint.reference, hint.how, alignment->axes, alignment->likeness};
      } else if (const std::pair tried{hint.trust, alignment->likeness}; tried > belief) {
        differing = {id, hint.reference, hint.how, alignment->axes};
        belief = tried;
      }
    }

    const bool isDump = !request_.referenceFlow;
    const bool isVouched = belief.first >= Hints::kVouched;
    if (agreeing) {
      take(*agreeing);
    } else if (differing && isDump) {
      take(*differing);
    }
    if (isDump || (!agreeing && node.code != Op::Quantize)) matchValues(id, own);
    if (counterparts_[id] >= 0 || !differing || belongsLater(id, differing->reference)) return;
    if (isVouched || !recoversLater(id)) take(*differing);
  }

  /// The free reference tensors that `own` is like, with the most alike first.
  std::vector<TensorPair> lookalikes(TensorId id, const Value& own) const {
    std::vector<TensorPair> found;
    if (own.count() < kFewestTelling) return found;
    const double magnitude = magnitudeOf(own);
    const double slack = 2 * magnitude * std::pow(10, -noiseLimitDb(flow_.precision(id)) / 20);
    // Raw data is counted in bytes.
    for (const int64_t size : {1, 2, 4, 8}) {
      const auto group = bySize_.find(own.count() * size);
      if (group == bySize_.end()) continue;
      for (const int32_t index : group->second) {
        if (!request_.referenceFlow && std::abs(magnitudes_[index] - magnitude) > slack) continue;
        if (isTaken_[index] || (!request_.referenceFlow && hints_.isNamed(index))) continue;
        const std::optional<Alignment> alignment = align(own, tensors_[index]);
        if (!alignment || !alignment->isTelling || alignment->likeness < limitOf(id, index))
          continue;
        found.push_back({id, index, PairedBy::Values, alignment->axes, alignment->likeness});
      }
    }
    std::ranges::stable_sort(found, std::greater(), &TensorPair::agreement);
    return found;
  }

  void matchValues(TensorId id, const Value& own) {
    const std::vector<TensorPair> found = lookalikes(id, own);
    for (const TensorPair& match : found) {
      if (match.agreement < found[0].agreement - 1 || belongsLater(id, match.reference)) continue;
      take(match);
      if (request_.referenceFlow) return;
    }
  }

  /// The nearest tensors that are computed from this one.
  std::vector<TensorId> following(TensorId id) const {
    std::vector<TensorId> found{id};
    for (size_t i = 0; i < found.size(); ++i) {
      for (const NodeId reader : flow_.topology().readers(found[i])) {
        for (const TensorId output : flow_.graph().nodes[reader].outputs) {
          if (found.size() <= kLookAhead && flow_.varies(output) && request_.plain[output] &&
              std::ranges::count(found, output) == 0) {
            found.push_back(output);
          }
        }
      }
    }
    found.erase(found.begin());
    return found;
  }

  /// As when the reference has fused what the model does in several operators.
  bool belongsLater(TensorId id, int32_t index) const {
    const std::optional<Alignment> here = align(request_.plain[id], tensors_[index]);
    return std::ranges::any_of(following(id), [&](TensorId later) {
      const std::optional<Alignment> there = align(request_.plain[later], tensors_[index]);
      return there && there->isTelling && there->likeness >= limitOf(later, index) &&
             (!here || there->likeness > here->likeness + 1);
    });
  }

  /// As when both reach the same result by different steps. An activation proves nothing, since it
  /// can flatten any error.
  bool recoversLater(TensorId id) const {
    std::vector<TensorId> flattened;
    return std::ranges::any_of(following(id), [&](TensorId later) {
      const Node& node = *flow_.producer(later);
      if (operatorOf(node).has(Trait::HasFixedRange) ||
          std::ranges::count(flattened, node.input(0)) > 0) {
        flattened.push_back(later);
        return false;
      }
      const auto found = lookalikes(later, request_.plain[later]);
      return !found.empty() && found[0].agreement >= kRecoveredDb;
    });
  }

  const PairingRequest& request_;
  const DataFlow& flow_;
  const std::vector<ReferenceTensor>& tensors_;
  Hints hints_;
  std::map<int64_t, std::vector<int32_t>> bySize_;
  std::vector<double> magnitudes_;
  std::map<TensorId, int32_t> corrected_;
  /// By reference tensor: whether the user has given it a partner.
  std::vector<bool> isReserved_;

  std::vector<TensorPair> matches_;
  std::vector<int32_t> counterparts_;
  std::vector<bool> isTaken_;
  std::vector<std::string> misfits_;
  Trace guided_;
};

double totalAgreement(const std::vector<TensorPair>& matches) {
  double total = 0;
  for (const TensorPair& match : matches) total += match.agreement;
  return total;
}

/// A wrong tensor resembles nothing in a dump without names. Its partner is the left-over tensor
/// that, put in its place, makes later tensors agree best.
Pairing matchByTrial(Pairer& matcher, Pairing matching) {
  std::vector<TensorPair> assumed;
  for (int trials = 0; trials < kMostTrials;) {
    std::vector<TensorPair> guesses = matcher.guesses();
    if (guesses.empty()) break;
    guesses.resize(std::min<size_t>(guesses.size(), kMostTrials - trials));
    std::vector<double> likenesses;
    for (const TensorPair& guess : guesses) likenesses.push_back(matcher.likenessOf(guess));

    std::pair<double, double> bestScore{-1, 0};
    TensorPair best = guesses[0];
    for (size_t i = 0; i < guesses.size(); ++i, ++trials) {
      std::vector<TensorPair> tried = assumed;
      tried.push_back(guesses[i]);
      try {
        const std::pair score{totalAgreement(matcher.run(tried).matches), likenesses[i]};
        if (score > bestScore) std::tie(bestScore, best) = std::pair(score, guesses[i]);
      } catch (const Error&) {
        // A wrong guess can put an index out of range.
        continue;
      }
    }
    if (bestScore.first < totalAgreement(matching.matches)) break;
    assumed.push_back(best);
    matching = matcher.run(assumed);
  }
  return matching;
}

}  // namespace

Precision PairingRequest::precisionOf(TensorId tensor, int32_t index) const {
  return std::max(flow.precision(tensor),
                  referenceFlow ? referenceFlow->precision(index)
                                : std::max(reference.precision,
                                           cs::precisionOf(reference.tensors[index].value.type())));
}

Pairing matchTensors(const PairingRequest& request) {
  Pairer matcher(request);
  Pairing matching = matcher.run({});
  if (request.referenceFlow) return matching;
  return matchByTrial(matcher, std::move(matching));
}

}  // namespace cs

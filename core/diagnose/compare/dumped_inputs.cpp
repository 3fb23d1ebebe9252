#include "core/diagnose/compare/dumped_inputs.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/compute/error_sums.h"
#include "core/diagnose/compare/input_difference.h"
#include "core/diagnose/match/alignment.h"
#include "core/diagnose/match/likeness.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

/// So many tensors at the start of a run, and of a dump, show whether they had one input.
constexpr int32_t kFirstTensors = 48;
/// Half the noise is a better fit.
constexpr double kClearlyDb = 3;
/// Other inputs do not bring a first layer so close.
constexpr double kRecognisedDb = 20;

/// The SQNR of the dumped tensor against the one of the run's first that it is most like.
double closenessOf(const DataFlow& flow, const Trace& trace, LikenessMeter& meter, int32_t index,
                   size_t depth = kFirstTensors) {
  std::vector<TensorId> first = flow.graph().inputs;
  const std::span<const TensorId> computed = flow.computed();
  std::ranges::copy(computed.first(std::min(computed.size(), depth)), back_inserter(first));
  std::ranges::copy(flow.graph().outputs, back_inserter(first));
  double best = 0;
  for (const TensorId id : first) {
    const std::optional<Likeness> likeness = meter.measure(trace[id], index);
    if (likeness && (!likeness->alignment.isExcerpt() || likeness->isTelling()))
      best = std::max(best, likeness->db());
  }
  return best;
}

class InputFinder {
 public:
  InputFinder(const DataFlow& flow, const Runner& runner, const NameHints& names,
              const std::vector<ReferenceTensor>& dump, const RecordInputs& given)
      : flow_(flow),
        runner_(runner.stateless()),
        names_(names),
        dump_(dump),
        meter_(dump),
        isTaken_(dump.size()),
        roundoff_(roundoffOf(dump)),
        found_{.inputs = given, .isComplete = true} {}

  DumpedInputs find() {
    std::vector<size_t> missing;
    for (size_t input = 0; input < found_.inputs.values.size(); ++input) {
      std::optional<Offer> offer = byName(input);
      if (!offer) offer = byValue(input);
      if (!offer) offer = byShape(input);
      offer ? take(*offer) : missing.push_back(input);
    }
    if (!missing.empty() && !takeInOrder(missing)) found_.isComplete = false;
    return std::move(found_);
  }

 private:
  struct Offer {
    size_t input;
    TensorPair pair;
    /// In the input's layout. Empty if the dump has only a part.
    Value value;
    bool isSame;
  };

  TensorId idOf(size_t input) const { return flow_.graph().inputs[input]; }

  /// An input with open dimensions follows the dump.
  Value placeholderFor(size_t input, const ReferenceTensor& dumped) const {
    const Value& own = found_.inputs.values[input];
    const Tensor& declared = flow_.graph().tensors[idOf(input)];
    const bool follows = dumped.value && dumped.form == ReferenceTensor::Form::Array &&
                         dumped.value.count() != own.count() && declared.hasUnknownDimension() &&
                         fitsShape(dumped.value.shape(), declared.shapeWithUnknowns());
    return follows ? Value::zeros(own.type().withShape(dumped.value.shape())) : own;
  }

  /// A picture may be dumped as its pixels, before they are scaled to one of the usual ranges.
  std::optional<Offer> offerOf(size_t input, int32_t index, PairedBy how) {
    if (isTaken_[index]) return std::nullopt;
    const ReferenceTensor& dumped = dump_[index];
    std::optional<Offer> best = readAs(input, index, how, dumped);
    const bool mayBePixels = dumped.value && dumped.form == ReferenceTensor::Form::Array &&
                             dumped.value.dtype() == DType::Uint8;
    if ((best && best->isSame) || !mayBePixels || !holdsReals(flow_.typeOf(idOf(input))))
      return best;
    double bestFit = best ? fitWith({*best}) : -kExactDb;
    for (const auto& [low, high] : {std::pair(0.0F, 255.0F), {0, 1}, {-1, 1}}) {
      Value scaled = cast(dumped.value, DType::Float32);
      for (float& x : scaled.writable<float>()) x = low + x * (high - low) / 255;
      const std::optional<Offer> offer = readAs(input, index, how, {dumped.name, scaled});
      if (!offer) continue;
      if (const double fit = fitWith({*offer}); fit > bestFit + kClearlyDb) {
        best = offer;
        bestFit = fit;
      }
    }
    return best;
  }

  std::optional<Offer> readAs(size_t input, int32_t index, PairedBy how,
                              const ReferenceTensor& dumped) {
    const Value own = placeholderFor(input, dumped);
    const std::optional<Likeness> likeness = likenessOf(own, dumped);
    if (!likeness || (how != PairedBy::Name && !likeness->hasShape)) return std::nullopt;
    Alignment alignment = likeness->alignment;
    if (!likeness->isTelling() && !alignment.isExcerpt())
      alignment.axes = layoutsFitting(own.shape(), typedLike(dumped, own.type()).shape())[0];
    const Value theirs = alignedWith(own.type(), dumped, alignment);
    const ErrorSums error =
        errorsByChannel(excerptOf(own, alignment), encodedAs(theirs, own.type()), {})[0];
    const double step = stepOf(own.type()) + (theirs.type().isQuantized() ? 0 : dumped.resolution);
    const double agreement = std::max(roundoff_, 1e-5);
    const bool isSame =
        error.nonFinite == 0 &&
        (error.largest <= 1.01 * step || error.noise <= error.signal * agreement * agreement);
    return Offer{input,
                 {idOf(input), index, how, alignment, how == PairedBy::Name, likeness->isTelling()},
                 alignment.isExcerpt() ? Value() : theirs,
                 isSame};
  }

  std::optional<Offer> byName(size_t input) {
    for (const Hint& hint : names_.of(idOf(input))) {
      if (!hint.vouches()) continue;
      if (std::optional<Offer> offer = offerOf(input, hint.reference, PairedBy::Name)) return offer;
    }
    return std::nullopt;
  }

  std::optional<Offer> byValue(size_t input) {
    for (int32_t index = 0; index < std::ssize(dump_); ++index) {
      if (names_.isNamed(index)) continue;
      const std::optional<Likeness> likeness = meter_.measure(found_.inputs.values[input], index);
      if (!likeness || !likeness->isTelling()) continue;
      std::optional<Offer> offer = offerOf(input, index, PairedBy::Values);
      if (offer && offer->isSame) return offer;
    }
    return std::nullopt;
  }

  std::optional<Offer> byShape(size_t input) {
    constexpr int kMostTried = 2;
    std::vector<int32_t> indices;
    for (const Hint& hint : names_.of(idOf(input))) indices.push_back(hint.reference);
    for (int32_t index = 0; index < std::ssize(dump_); ++index) indices.push_back(index);
    int tried = 0;
    for (const int32_t index : indices) {
      std::optional<Offer> offer =
          names_.isNamed(index) ? std::nullopt : offerOf(input, index, PairedBy::Shape);
      if (!offer) continue;
      if (fitsBetter({*offer})) return offer;
      if (++tried == kMostTried) break;
    }
    return std::nullopt;
  }

  /// An input that is only used together with others shows nothing while those are wrong.
  bool takeInOrder(const std::vector<size_t>& inputs) {
    if (found_.inputs.values.size() == 1) return false;
    std::vector<Offer> offers;
    for (int32_t index = 0; index < std::ssize(dump_) && offers.size() < inputs.size(); ++index) {
      if (names_.isNamed(index)) continue;
      if (const auto offer = offerOf(inputs[offers.size()], index, PairedBy::Shape))
        offers.push_back(*offer);
    }
    if (offers.size() < inputs.size() || !fitsBetter(offers)) return false;
    for (const Offer& offer : offers) take(offer);
    return true;
  }

  /// How close the dump's first layers come to a run on these offers, or on the given inputs.
  double fitWith(const std::vector<Offer>& offers, bool usesGiven = false) try {
    std::vector<Value> values = found_.inputs.values;
    std::vector<bool> isInput = isTaken_;
    std::vector<bool> follows(flow_.graph().tensors.size());
    for (const Offer& offer : offers) {
      follows[offer.pair.tensor] = true;
      isInput[offer.pair.reference] = true;
      if (offer.value && !usesGiven)
        values[offer.input] = encodedAs(offer.value, values[offer.input].type());
    }
    Trace trace = traceRun(runner_, values);
    for (const TensorId id : flow_.computed()) {
      follows[id] = std::ranges::any_of(flow_.dataInputs(*flow_.producer(id)),
                                        [&](TensorId input) { return follows[input]; });
    }
    for (TensorId id = 0; id < std::ssize(trace); ++id) {
      if (!follows[id] || flow_.topology().isInput(flow_.source(id))) trace[id] = {};
    }
    double best = 0;
    for (int32_t index = 0; index < std::ssize(dump_) && index < kFirstTensors; ++index) {
      if (!isInput[index] && dump_[index].value && dump_[index].value.count() >= kFewestTelling)
        best = std::max(best, closenessOf(flow_, trace, meter_, index));
    }
    return best;
  } catch (const Error&) {
    return -kExactDb;
  }

  /// Where no layer has that size, it can be nothing else, unless the given input fits better.
  bool fitsBetter(const std::vector<Offer>& offers) try {
    const Trace given = traceRun(runner_, found_.inputs.values);
    const bool mayBeLayer = std::ranges::any_of(offers, [&](const Offer& offer) {
      return !offer.value || std::ranges::any_of(flow_.computed(), [&](TensorId id) {
        return flow_.source(id) != offer.pair.tensor && given[id] &&
               given[id].count() == offer.value.count();
      });
    });
    return fitWith(offers) - fitWith(offers, true) > (mayBeLayer ? kClearlyDb : -kClearlyDb);
  } catch (const Error&) {
    return false;
  }

  void take(const Offer& offer) {
    const size_t input = offer.input;
    isTaken_[offer.pair.reference] = true;
    found_.pairs.push_back(offer.pair);
    if (!offer.value) found_.isComplete = false;
    Value& own = found_.inputs.values[input];
    if (!offer.isSame && found_.difference.empty()) {
      const bool isComparable = offer.value && offer.value.shape() == own.shape();
      found_.difference =
          fmt::format("the dump's input '{}' {}", printable(dump_[offer.pair.reference].name),
                      isComparable ? describeInputDifference(own, offer.value) : "is another one");
    }
    // The given numbers have all their digits.
    if (!offer.value || (offer.isSame && !own.type().isQuantized())) return;
    own = encodedAs(offer.value, own.type());
    found_.inputs.given[input] = isFloat(offer.value.dtype()) ? realsOf(offer.value) : own;
  }

  static constexpr int64_t kFewestTelling = 8;

  const DataFlow& flow_;
  Runner runner_;
  const NameHints& names_;
  const std::vector<ReferenceTensor>& dump_;
  LikenessMeter meter_;
  std::vector<bool> isTaken_;
  double roundoff_;
  DumpedInputs found_;
};

}  // namespace

DumpedInputs findDumpedInputs(const DataFlow& flow, const Runner& runner, const NameHints& names,
                              const std::vector<ReferenceTensor>& dump, const RecordInputs& given) {
  return InputFinder(flow, runner, names, dump, given).find();
}

std::vector<size_t> runsMadeFrom(const DataFlow& flow, const Runner& runner,
                                 const RecordInputs& inputs, const Reference& log, int32_t first) {
  // One input gives one first tensor, so the runs on it are all but equally close.
  constexpr double kEqualDb = 1;
  Runner fresh = runner.stateless();
  const Trace trace = traceRun(fresh, inputs.values);
  std::vector<double> closenesses;
  for (const std::vector<ReferenceTensor>& run : log.runs) {
    LikenessMeter meter(run);
    closenesses.push_back(run[first].value ? closenessOf(flow, trace, meter, first, SIZE_MAX) : 0);
  }
  const double best = std::ranges::max(closenesses);
  std::vector<size_t> runs;
  for (size_t i = 0; i < closenesses.size(); ++i) {
    if (closenesses[i] >= best - kEqualDb) runs.push_back(i);
  }
  return runs;
}

int32_t regroupRuns(const DataFlow& flow, const Runner& runner, const RecordInputs& inputs,
                    size_t later, Reference& log) {
  if (later == 0) return 0;
  Runner fresh = runner.stateless();
  const Trace trace = traceRun(fresh, inputs.values);
  LikenessMeter before(log.runs[later - 1]);
  LikenessMeter after(log.runs[later]);
  // The one inference has its late tensors in the later run, and its early ones in the run before.
  const auto count = static_cast<int32_t>(log.tensors.size());
  double forLater = 0;
  int32_t first = 0;
  for (; first < count; ++first) {
    const size_t depth = first == 0 ? SIZE_MAX : kFirstTensors;
    const double early = closenessOf(flow, trace, before, first, depth);
    const double late =
        log.runs[later][first].value ? closenessOf(flow, trace, after, first, depth) : 0;
    if (early > std::max(late + kClearlyDb, kRecognisedDb)) break;
    forLater += late - early;
  }
  if (first == count || forLater <= 0) return 0;
  for (size_t run = 0; run < log.runs.size(); ++run) {
    for (int32_t i = 0; i < first; ++i) log.runs[run][i].value = {};
    if (run + 1 < log.runs.size())
      std::copy_n(log.runs[run + 1].begin(), first, log.runs[run].begin());
  }
  if (!log.runs.back()[first].value) log.runs.pop_back();
  log.tensors = log.runs[0];
  return first;
}

}  // namespace cs

#include "core/diagnose/compare/dumped_inputs.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/compute/error_sums.h"
#include "core/diagnose/compare/input_difference.h"
#include "core/diagnose/match/alignment.h"
#include "core/diagnose/match/likeness.h"

namespace cs {
namespace {

/// So many tensors at the start of a run, and of a dump, show whether they had one input.
constexpr int32_t kFirstTensors = 48;

/// The SQNR of the dumped tensor against the one of the run's first that it is most like.
double closenessOf(const DataFlow& flow, const Trace& trace, LikenessMeter& meter, int32_t index) {
  std::vector<TensorId> first = flow.graph().inputs;
  const std::span<const TensorId> computed = flow.computed();
  std::ranges::copy(computed.first(std::min<size_t>(computed.size(), kFirstTensors)),
                    back_inserter(first));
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
    for (size_t input = 0; input < found_.inputs.values.size(); ++input) {
      std::optional<Offer> offer = byName(input);
      if (!offer) offer = byValue(input);
      if (!offer) offer = byShape(input);
      if (offer) take(input, *offer);
      found_.isComplete &= offer && offer->value;
    }
    return std::move(found_);
  }

 private:
  struct Offer {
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

  std::optional<Offer> offerOf(size_t input, int32_t index, PairedBy how) {
    const ReferenceTensor& dumped = dump_[index];
    const Value own = placeholderFor(input, dumped);
    const std::optional<Likeness> likeness =
        isTaken_[index] ? std::nullopt : meter_.measure(own, index);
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
    return Offer{{idOf(input), index, how, alignment, how == PairedBy::Name, likeness->isTelling()},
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
      if (fitsBetter(input, *offer)) return offer;
      if (++tried == kMostTried) break;
    }
    return std::nullopt;
  }

  /// Where no layer has that size, it can be nothing else, unless the given input fits better.
  bool fitsBetter(size_t input, const Offer& offer) try {
    constexpr double kClearlyDb = 3;
    const auto fitOf = [&](Trace trace) {
      for (TensorId id = 0; id < std::ssize(trace); ++id) {
        if (flow_.topology().isInput(flow_.source(id))) trace[id] = {};
      }
      double best = 0;
      for (int32_t index = 0; index < std::ssize(dump_) && index < kFirstTensors; ++index) {
        if (index != offer.pair.reference && !isTaken_[index] && dump_[index].value &&
            dump_[index].value.count() >= kFewestTelling)
          best = std::max(best, closenessOf(flow_, trace, meter_, index));
      }
      return best;
    };
    std::vector<Value> values = found_.inputs.values;
    const Trace given = traceRun(runner_, values);
    values[input] = encodedAs(offer.value, values[input].type());
    const double gain = fitOf(traceRun(runner_, values)) - fitOf(given);
    const bool mayBeLayer = std::ranges::any_of(flow_.computed(), [&](TensorId id) {
      return flow_.source(id) != idOf(input) && given[id] &&
             given[id].count() == offer.value.count();
    });
    return gain > (mayBeLayer ? kClearlyDb : -kClearlyDb);
  } catch (const Error&) {
    return false;
  }

  void take(size_t input, const Offer& offer) {
    isTaken_[offer.pair.reference] = true;
    found_.pairs.push_back(offer.pair);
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
                                 const RecordInputs& inputs, const Reference& log) {
  // One input gives one first tensor, so the runs on it are all but equally close.
  constexpr double kEqualDb = 1;
  Runner fresh = runner.stateless();
  const Trace trace = traceRun(fresh, inputs.values);
  std::vector<double> closenesses;
  for (const std::vector<ReferenceTensor>& run : log.runs) {
    LikenessMeter meter(run);
    closenesses.push_back(closenessOf(flow, trace, meter, 0));
  }
  const double best = std::ranges::max(closenesses);
  std::vector<size_t> runs;
  for (size_t i = 0; i < closenesses.size(); ++i) {
    if (closenesses[i] >= best - kEqualDb) runs.push_back(i);
  }
  return runs;
}

}  // namespace cs

#include "core/diagnose/check/storage_check.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/compute/tensor_statistics.h"
#include "core/diagnose/compare/float_operator.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"
#include "core/run/bad_values.h"

namespace cs {
namespace {

/// Below these, noise has a tenth and a third of the signal's amplitude.
constexpr double kHarmedDb = 20;
constexpr double kRuinedDb = 10;
constexpr double kSuspectShareAtEnds = 1.0 / 16;
constexpr double kFewLevels = 16;
constexpr double kFewLevelsInChannel = 4;
/// Fewer values may all be small by chance.
constexpr int64_t kFewestValues = 16;

/// Energies of a signal and of what storing it changes.
struct Loss {
  double signal = 0;
  double noise = 0;

  void add(double exact, double stored) {
    signal += exact * exact;
    noise += (exact - stored) * (exact - stored);
  }
  double db() const { return noise == 0 ? INFINITY : 10 * std::log10(signal / noise); }
};

double levelsSpanned(const Statistics& values, const TensorType& type) {
  return std::round((values.max - values.min) / type.scale()) + 1;
}

std::vector<Value> realOperands(const OperatorEvent& event, const OpEntry& entry) {
  std::vector<Value> operands(event.inputs.begin(), event.inputs.end());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] && operands[i].type().isQuantized() && entry.kindOf(i) != OperandKind::Index)
      operands[i] = dequantize(operands[i]);
  }
  return operands;
}

class StorageCheck {
 public:
  StorageCheck(const ModelFacts& facts, const ValuePaths& paths, const OperatorEvent& event)
      : facts_(facts),
        paths_(paths),
        event_(event),
        node_(facts.node(event.node)),
        entry_(operatorOf(node_)),
        result_(event.outputs[0]),
        type_(result_.type()),
        step_(type_.scale()),
        low_(static_cast<double>(rangeOf(type_.dtype).lowest - type_.zeroPoint()) * step_),
        high_(static_cast<double>(rangeOf(type_.dtype).highest - type_.zeroPoint()) * step_),
        channels_(channelsToJudge()),
        stored_(statisticsOf(result_, {channels_, 1})) {}

  std::optional<Finding> run() {
    const bool mayHideNan = entry_.category == Category::Arithmetic && !entry_.has(Trait::Commutes);
    if (!mayHideNan && !looksClipped() && !looksCollapsed() && !channelsLookCollapsed())
      return std::nullopt;
    const std::vector<Value> operands = realOperands(event_, entry_);
    const std::vector<Value> results =
        FloatOperator(event_.model, facts_.graph(event_.node.graph), node_).run(operands);
    const Value exact = results.empty() ? Value() : results[0];
    if (!exact || exact.dtype() != DType::Float32 || exact.count() != result_.count())
      return std::nullopt;
    if (holdsBadValue(exact, BadValue::Nan)) return hiddenNan(operands, exact);
    measure(exact.as<float>());
    if (std::optional<Finding> clipping = judgeClipping(statisticsOf(exact).whole)) return clipping;
    if (std::optional<Finding> collapse = judgeLevels()) return collapse;
    return judgeChannels();
  }

 private:
  int64_t channelsToJudge() const {
    const bool hasChannels = type_.rank() > 1 && !entry_.has(Trait::HasFixedRange) &&
                             result_.count() >= kFewestValues * type_.dim(-1);
    return hasChannels ? type_.dim(-1) : 1;
  }

  double shareOfResult(int64_t count) const {
    return static_cast<double>(count) / static_cast<double>(result_.count());
  }

  bool looksClipped() const {
    const int64_t atZeroEnd = low_ == 0 && !mayStandForRelu() ? stored_.whole.zeros : 0;
    return shareOfResult(stored_.whole.saturated + atZeroEnd) >= kSuspectShareAtEnds;
  }

  bool looksCollapsed() const {
    // A gate that is shut, or a classifier that is unsure, is near zero and says just that.
    const bool mayAbstain = entry_.has(Trait::HasFixedRange) &&
                            (entry_.has(Trait::Elementwise) || paths_.isShown(node_.output()));
    return !mayAbstain && result_.count() >= kFewestValues &&
           levelsSpanned(stored_.whole, type_) < kFewLevels;
  }

  bool channelsLookCollapsed() const {
    return 2 * std::ranges::count_if(stored_.channels,
                                     [&](const Statistics& channel) {
                                       return levelsSpanned(channel, type_) <= kFewLevelsInChannel;
                                     }) >
           channels_;
  }

  /// Converters leave a layer's RELU to a range that starts at zero.
  bool mayStandForRelu() const { return low_ == 0 && !paths_.comesFromInput(node_.output()); }

  void measure(std::span<const float> exact) {
    byChannel_.resize(channels_);
    for (size_t i = 0; i < exact.size(); ++i) {
      const double value = mayStandForRelu() ? std::max(exact[i], 0.0F) : exact[i];
      const double inRange = std::clamp(value, low_, high_);
      clipped_ += std::abs(value - inRange) > step_;
      if (std::isinf(value)) continue;
      clipping_.add(value, inRange);
      const double rounded = std::round(inRange / step_) * step_;
      rounding_.add(inRange, rounded);
      byChannel_[i % channels_].add(inRange, rounded);
    }
  }

  Finding finding(Finding::Kind kind, bool isFault, std::string reason,
                  std::vector<Finding::Figure> figures = {}) const {
    return {kind,           faultIf(isFault),  event_.node, std::move(reason),
            node_.output(), std::move(figures)};
  }

  /// A NaN among the operands has started earlier, unless it is the model's input.
  std::optional<Finding> hiddenNan(const std::vector<Value>& operands, const Value& exact) const {
    OperatorEvent inFloat = event_;
    inFloat.inputs = operands;
    const int64_t position = findStart(
        BadValue::Nan, inFloat, exact, [&](TensorId id) { return !paths_.comesFromInput(id); },
        false);
    if (position < 0) return std::nullopt;
    return finding(Finding::Kind::Nan, paths_.isAlwaysUsed(node_.output()),
                   fmt::format("{}. An {} result hides that, and a runtime may stop here: keep the "
                               "operand where the function is defined",
                               describeElement(inFloat, exact, position), nameOf(type_.dtype)));
  }

  std::optional<Finding> judgeClipping(const Statistics& exact) const {
    const double share = shareOfResult(clipped_);
    // Converters leave a RELU6 to the range as well, but a layer that is mostly at 6 says nothing.
    const bool standsForRelu6 = mayStandForRelu() && std::abs(high_ - 6) <= step_ && share <= 0.5;
    if (share < kSuspectShareAtEnds || clipping_.db() >= kHarmedDb || standsForRelu6)
      return std::nullopt;
    // Training may have made a range inside the model clip on purpose.
    const bool isAtInput = paths_.comesFromInput(node_.output());
    const bool isAtPort = isAtInput || paths_.isShown(node_.output());
    // A model can begin with a RELU, too.
    const bool clipsOnlyAtZero = low_ == 0 && exact.max <= high_ + step_;
    return finding(
        Finding::Kind::Saturation, isAtPort && !clipsOnlyAtZero && clipping_.db() < kRuinedDb,
        fmt::format("{:.0f}% of its result is clipped: the values run from {:.4g} to {:.4g}, and "
                    "the {} range from {:.4g} to {:.4g}. {}",
                    100 * share, exact.min, exact.max, nameOf(type_.dtype), low_, high_,
                    isAtInput ? "Scale the input as the calibration data was, or calibrate again"
                              : "Calibrate on data like this, to widen the range"),
        {{"clipped", share}, {"sqnr_db", clipping_.db()}, {"min", exact.min}, {"max", exact.max}});
  }

  std::vector<Value> computedOperands() const {
    std::vector<Value> operands;
    for (size_t i = 0; i < event_.inputs.size(); ++i) {
      if (event_.inputs[i] && event_.inputs[i].type().isQuantized() &&
          !facts_.isConstant({event_.node.graph, node_.inputs[i]}))
        operands.push_back(event_.inputs[i]);
    }
    return operands;
  }

  std::optional<Finding> judgeLevels() const {
    if (!looksCollapsed() || rounding_.db() >= kHarmedDb) return std::nullopt;
    const std::vector<Value> operands = computedOperands();
    // A signal that was weak already, as silence is, says nothing about this range.
    for (const Value& operand : operands) {
      if (levelsSpanned(statisticsOf(operand).whole, operand.type()) < kFewLevels)
        return std::nullopt;
    }
    const bool mayCancel = operands.size() > 1;
    const double levels = levelsSpanned(stored_.whole, type_);
    const std::string_view remedy =
        paths_.comesFromInput(node_.output())
            ? "Scale the input as the calibration data was, or calibrate again"
        : entry_.has(Trait::HasFixedRange) ? "Give it 16 bits, or keep it in float"
                                           : "Find what widens the range, such as a mask, an "
                                             "outlier or a shared scale, or give it 16 bits";
    return finding(
        Finding::Kind::Collapse, rounding_.db() < kRuinedDb && !mayCancel,
        fmt::format("its result uses {:.0f} of the {:.0f} levels from {:.5g} to {:.5g}, and "
                    "rounding leaves an SQNR of {:.1f} dB. {}",
                    levels, (high_ - low_) / step_ + 1, low_, high_, rounding_.db(), remedy),
        {{"levels", levels}, {"sqnr_db", rounding_.db()}});
  }

  std::optional<Finding> judgeChannels() const {
    const int64_t lost =
        std::ranges::count_if(byChannel_, [](const Loss& each) { return each.db() < kRuinedDb; });
    const int64_t live =
        std::ranges::count_if(byChannel_, [](const Loss& each) { return each.signal > 0; });
    if (channels_ == 1 || looksCollapsed() || !channelsLookCollapsed() || 2 * lost <= live)
      return std::nullopt;
    return finding(Finding::Kind::Collapse, false,
                   fmt::format("{} of its {} channels are lost in rounding, since far larger ones "
                               "set the step of {:.3g}. Even out the channels' ranges, or give the "
                               "result 16 bits",
                               lost, channels_, step_),
                   {{"channels", static_cast<double>(lost)}, {"step", step_}});
  }

  const ModelFacts& facts_;
  const ValuePaths& paths_;
  const OperatorEvent& event_;
  const Node& node_;
  const OpEntry& entry_;
  const Value& result_;
  const TensorType& type_;
  /// In real numbers.
  double step_;
  double low_;
  double high_;
  int64_t channels_;
  TensorStatistics stored_;

  int64_t clipped_ = 0;
  Loss clipping_;
  Loss rounding_;
  std::vector<Loss> byChannel_;
};

}  // namespace

std::optional<Finding> checkStorage(const ModelFacts& facts, const ValuePaths& paths,
                                    const OperatorEvent& event) {
  const OpEntry& entry = operatorOf(facts.node(event.node));
  if (event.outputs.size() != 1 || entry.hasEffects() || entry.has(Trait::MovesData))
    return std::nullopt;
  const Value& result = event.outputs[0];
  if (!result || result.count() == 0 || elementSize(result.dtype()) > 2) return std::nullopt;
  const TensorType& type = result.type();
  if (!type.isQuantized() || type.isPerChannel() || !std::isnormal(type.scale()) ||
      type.scale() < 0)
    return std::nullopt;
  return StorageCheck(facts, paths, event).run();
}

}  // namespace cs

#include "core/diagnose/compare/verdict.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/compare/operator_difference.h"

namespace cs {
namespace {

/// Two right integer kernels differ by at most this many steps.
constexpr double kKernelSteps = 2.5;
/// A handful of numbers can all lie near zero, so their SQNR says little.
constexpr int64_t kFewestForSqnr = 8;
constexpr double kGrossSteps = 16;
constexpr double kMostAllowanceDb = 6;
constexpr double kRightOutputMarginDb = 15;
constexpr int64_t kFewestInChannel = 16;
constexpr double kRuinedChannelDb = 3;
constexpr double kRuinedChannelSteps = 8;
constexpr double kNotableClipping = 0.01;
constexpr int64_t kFewLevels = 16;

class Judge {
 public:
  Judge(const DataFlow& flow, const Reference& reference, const DataFlow* referenceFlow,
        const Comparison& comparison)
      : flow_(flow),
        reference_(reference),
        referenceFlow_(referenceFlow),
        isMatched_(flow.graph().tensors.size()),
        isMisscaled_(isMatched_),
        isClipped_(isMatched_) {
    for (const ComparedTensor& each : comparison.tensors) isMatched_[each.match.tensor] = true;
  }

  /// In execution order.
  void judge(ComparedTensor& compared) {
    compared.limitDb = limitOf(compared);
    compared.localDb = compared.local.measure(Measure::Sqnr).value_or(0);
    std::string reason = faultOf(compared);
    isClipped_[compared.match.tensor] = compared.local.whole().clipped > 0;
    if (reason.empty()) return;
    for (const TensorId input : flow_.dataInputs(flow_.graph().nodes[compared.node])) {
      if (!isMisscaled_[input]) continue;
      reason = fmt::format("its operand '{}' cannot hold the reference's values, so {}",
                           tensorLabel(flow_.graph(), input), reason);
      break;
    }
    compared.fault = {Finding::Kind::Departure,
                      Finding::Severity::Fault,
                      NodeRef{flow_.index(), compared.node},
                      std::move(reason),
                      compared.match.tensor,
                      {{"local_db", compared.localDb}, {"limit_db", compared.limitDb}}};
    isMisscaled_[compared.match.tensor] = !causeOf(compared).empty();
  }

  /// As `operatorDifference` gives it, where both sides have one operator for the tensor.
  std::string differenceOf(const ComparedTensor& compared) const {
    const Node* other =
        referenceFlow_ ? referenceFlow_->producer(compared.match.reference) : nullptr;
    if (!other || !unchecked({compared.match.tensor}).empty()) return {};
    return operatorDifference(flow_.graph(), flow_.graph().nodes[compared.node],
                              referenceFlow_->graph(), *other);
  }

  /// The operators before these tensors, back to the nearest matched ones. Ascending.
  std::vector<NodeId> unchecked(std::vector<TensorId> open) const {
    std::set<NodeId> found;
    while (!open.empty()) {
      const Node* node = flow_.producer(open.back());
      open.pop_back();
      if (!node) continue;
      for (const TensorId input : flow_.dataInputs(*node)) {
        const NodeId before = flow_.topology().producer(input);
        if (!isMatched_[input] && before != kNoNode && found.insert(before).second)
          open.push_back(input);
      }
    }
    return {found.begin(), found.end()};
  }

 private:
  double limitOf(const ComparedTensor& compared) const {
    // The noise of unmatched operators before it adds to its own.
    const auto operators = static_cast<double>(unchecked({compared.match.tensor}).size() + 1);
    const double usual = noiseLimitDb(compared.precision);
    const double limit = usual - std::min(10 * std::log10(operators), kMostAllowanceDb);
    const bool needsAllowance = compared.local.whole().sqnr() < limit && isWeakSignal(compared);
    return needsAllowance ? usual - kMostAllowanceDb : limit;
  }

  /// A result that uses little of a sound range has a low SQNR from ordinary errors.
  bool isWeakSignal(const ComparedTensor& compared) const {
    const TensorError& error = compared.local;
    return error.measure(Measure::Levels) >= kFewLevels &&
           error.measure(Measure::Clipped) < kNotableClipping &&
           error.whole().mean() <= kKernelSteps * error.step() && differenceOf(compared).empty();
  }

  /// It lowers `localDb` where a part or a channel is at fault.
  std::string faultOf(ComparedTensor& compared) const {
    const Node& node = flow_.graph().nodes[compared.node];
    const TensorType& type = typeOf(compared.match.tensor);
    const ErrorSums& error = compared.local.whole();
    const double step = compared.local.step();
    if (!compared.misfit.empty()) return compared.misfit;
    if (error.nonFinite > 0) {
      return fmt::format("NaN or infinity is on one side only, in {}",
                         plural(error.nonFinite, "element"));
    }
    if (compared.isSameArithmetic && error.largest <= kKernelSteps * step) return {};
    if (error.largest <= reference_.tensors[compared.match.reference].resolution) return {};
    if (compared.isSameArithmetic && unchecked({compared.match.tensor}).empty()) {
      return fmt::format(
          "its result is up to {:.0f} steps from the reference's, where rounding "
          "explains {:.0f}",
          error.largest / step, std::floor(kKernelSteps));
    }
    // Rounding can flip an index or a comparison.
    const bool isDiscrete = !isFloat(type.dtype) && !type.isQuantized();
    if (isDiscrete && compared.precision != Precision::Float32) return {};

    if (error.sqnr() < compared.limitDb && !isExcused(node, compared)) {
      return fmt::format(
          "its result has an SQNR of {:.1f} dB, where rounding leaves at least "
          "{:.0f} dB{}",
          error.sqnr(), compared.limitDb, causeOf(compared));
    }
    const std::string part = erasedPart(node, compared);
    return part.empty() ? ruinedChannel(compared) : part;
  }

  const TensorType& typeOf(TensorId id) const { return flow_.graph().tensors[id].type; }

  /// A low SQNR from steps that the operator did not choose, or from too few numbers.
  bool isExcused(const Node& node, const ComparedTensor& compared) const {
    const std::vector<TensorId> inputs = flow_.dataInputs(node);
    const double inputStep =
        !inputs.empty() && typeOf(inputs[0]).isQuantized() ? typeOf(inputs[0]).scale() : 0;
    const double step = compared.local.step() > 0 ? compared.local.step()
                        : inputStep > 0           ? inputStep
                                                  : compared.referenceStep;
    const ErrorSums& error = compared.local.whole();
    if (error.count < kFewestForSqnr && error.largest <= kGrossSteps * step) return true;
    if (!operatorOf(node).has(Trait::HasFixedRange) && step != inputStep) return false;
    // Over a data set some outlier of an operand is clipped, and spoils the largest error.
    const bool readsOutlier = !inputs.empty() && isClipped_[inputs[0]];
    return error.largest <= kKernelSteps * step ||
           (readsOutlier && error.rootMeanSquare() <= step / 2);
  }

  static std::string causeOf(const ComparedTensor& compared) {
    const TensorError& error = compared.local;
    const double clipped = error.measure(Measure::Clipped).value_or(0);
    const auto levels = static_cast<int64_t>(error.measure(Measure::Levels).value_or(0));
    if (clipped >= kNotableClipping) {
      return fmt::format(", and {:.0f}% of the reference's values lie outside its quantized range",
                         100 * clipped);
    }
    if (levels > 0 && levels < kFewLevels && error.whole().largest <= error.step())
      return fmt::format(", as its scale is so coarse that it uses {}", plural(levels, "level"));
    return {};
  }

  std::string erasedPart(const Node& node, ComparedTensor& compared) const {
    for (size_t i = 0; i < compared.parts.size(); ++i) {
      const ErrorSums& part = compared.parts[i];
      if (part.count < kFewestForSqnr || part.sqnr() >= noiseLimitDb(compared.precision)) continue;
      compared.localDb = part.sqnr();
      return fmt::format(
          "its part from '{}' is left with an SQNR of {:.1f} dB under the shared step of {:.4g}, "
          "although the whole result has {:.1f} dB",
          tensorLabel(flow_.graph(), flow_.source(node.inputs[i])), part.sqnr(),
          compared.local.step(), compared.local.whole().sqnr());
    }
    return {};
  }

  static std::string ruinedChannel(ComparedTensor& compared) {
    const TensorError& error = compared.local;
    for (size_t i = 0; i < error.channels().size() && error.step() > 0; ++i) {
      const ErrorSums& channel = error.channels()[i];
      const double steps = channel.rootMeanSquare() / error.step();
      if (channel.count >= kFewestInChannel && channel.sqnr() < kRuinedChannelDb &&
          steps > kRuinedChannelSteps) {
        compared.localDb = channel.sqnr();
        return fmt::format(
            "channel {} of its result is typically {:.0f} steps off, although the "
            "whole has an SQNR of {:.1f} dB",
            i, steps, error.whole().sqnr());
      }
    }
    return {};
  }

  const DataFlow& flow_;
  const Reference& reference_;
  const DataFlow* referenceFlow_;
  std::vector<bool> isMatched_;
  /// By tensor: whether it is at fault because of its range.
  std::vector<bool> isMisscaled_;
  /// By tensor: whether any of the reference's values lies outside its range.
  std::vector<bool> isClipped_;
};

std::string listOf(const std::vector<NodeId>& nodes) {
  constexpr size_t kShown = 6;
  std::vector<std::string> numbers;
  for (size_t i = 0; i < std::min(nodes.size(), kShown); ++i)
    numbers.push_back(std::to_string(nodes[i]));
  return fmt::format(
      "operator{} {}{}", nodes.size() > 1 ? "s" : "", join(numbers),
      nodes.size() > kShown ? fmt::format(" and {} more", nodes.size() - kShown) : "");
}

/// What else the reader of a verdict must know about the culprit.
std::string caveatOf(const DataFlow& flow, const Comparison& comparison) {
  // A CONCATENATION answers for the scale that it makes its operands take.
  const auto is = [&](Op code) {
    return [=, &flow](NodeId id) { return flow.graph().nodes[id].code == code; };
  };
  const bool answersForAll = is(Op::Concatenation)(*comparison.culprit) &&
                             std::ranges::all_of(comparison.suspects, is(Op::Quantize));
  if (!comparison.suspects.empty() && !answersForAll)
    return "; the cause may also lie just before it, in the unmatched " +
           listOf(comparison.suspects);
  const auto isRight = [&](TensorId output) {
    return std::ranges::any_of(comparison.tensors, [&](const ComparedTensor& each) {
      const ErrorSums& error = each.accumulated.whole();
      return each.match.tensor == output && each.node != comparison.culprit && error.count > 0 &&
             error.sqnr() >= noiseLimitDb(each.precision) + kRightOutputMarginDb;
    });
  };
  return !hidesInWhole(comparison) && std::ranges::all_of(flow.graph().outputs, isRight)
             ? "; yet the outputs agree, so the two may only get there differently"
             : "";
}

}  // namespace

bool hidesInWhole(const Comparison& comparison) {
  if (!comparison.culprit) return false;
  const ComparedTensor& culprit = comparison.tensors[*comparison.rowOf(*comparison.culprit)];
  return culprit.misfit.empty() && culprit.localDb < culprit.local.whole().sqnr();
}

void judge(const DataFlow& flow, const Reference& reference, const DataFlow* referenceFlow,
           Comparison& comparison) {
  Judge judge(flow, reference, referenceFlow, comparison);
  for (ComparedTensor& compared : comparison.tensors) {
    judge.judge(compared);
    if (!compared.fault || comparison.culprit) continue;
    comparison.culprit = compared.node;
    comparison.suspects = judge.unchecked({compared.match.tensor});
    if (const std::string difference = judge.differenceOf(compared); !difference.empty())
      compared.fault->reason += "; " + difference;
    comparison.verdict = fmt::format("The culprit is {}: given the reference's inputs, {}{}.",
                                     nodeLabel(flow.model(), {flow.index(), compared.node}),
                                     compared.fault->reason, caveatOf(flow, comparison));
  }
  if (comparison.culprit) return;

  std::vector<TensorId> outputs = flow.graph().outputs;
  std::erase_if(outputs,
                [&](TensorId id) { return std::ranges::count(comparison.unmatched, id) == 0; });
  std::vector<NodeId> beyond = judge.unchecked(outputs);
  for (const TensorId id : outputs) beyond.push_back(flow.topology().producer(id));
  std::erase_if(beyond, [&](NodeId id) { return flow.graph().nodes[id].code == Op::Dequantize; });
  std::vector<std::string> gaps;
  if (!beyond.empty()) gaps.push_back("the reference does not cover " + listOf(beyond));
  if (!comparison.unmatchedReference.empty())
    gaps.push_back(fmt::format("nothing matches {} of the reference",
                               plural(std::ssize(comparison.unmatchedReference), "tensor")));
  comparison.verdict =
      fmt::format("No culprit: in {}, no local error is beyond rounding noise{}{}.",
                  plural(std::ssize(comparison.tensors), "matched tensor"),
                  gaps.empty() ? "" : ", but ", join(gaps, ", and "));
}

}  // namespace cs

#include "core/diagnose/check/range_check.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ir/options.gen.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

constexpr double kBiasScaleTolerance = 0.02;
/// Quantizers clip in float32, which falls this much short of the ends of int32.
constexpr double kFloatPrecision = 0x1p-23;
constexpr double kUnequalRanges = 16;
constexpr double kFewestLevelsOfAnOutput = 8;
/// Rounding logits to this step changes probabilities by a third, which is an SQNR of 10 dB.
constexpr double kCoarsestLogitStep = 1.1;

double widthOf(const TensorType& type) {
  const IntegerRange range = rangeOf(type.dtype);
  return type.scale() * (static_cast<double>(range.highest) - static_cast<double>(range.lowest));
}

class RangeCheck {
 public:
  RangeCheck(const ModelFacts& facts, const ValuePaths& paths, NodeRef place)
      : facts_(facts),
        paths_(paths),
        place_(place),
        graph_(facts.graph(place.graph)),
        node_(facts.node(place)) {}

  std::vector<Finding> run() {
    if (!isQuantized(node_.output())) return {};
    if (operatorOf(node_).has(Trait::IsLinearLayer)) checkBias();
    if (node_.code == Op::Concatenation) checkSharedRange();
    if (node_.code == Op::Quantize) checkWholeNumbers();
    if (node_.code == Op::Softmax) checkLogits();
    return std::move(findings_);
  }

 private:
  void report(Finding::Kind kind, bool isFault, std::string reason, TensorId tensor,
              std::vector<Finding::Figure> figures) {
    findings_.push_back(
        {kind, faultIf(isFault), place_, std::move(reason), tensor, std::move(figures)});
  }

  const TensorType& typeOf(TensorId id) const { return graph_.tensors[id].type; }
  bool isQuantized(TensorId id) const { return id != kNoTensor && typeOf(id).isQuantized(); }
  TensorId operand(OperandKind kind) const { return node_.input(operatorOf(node_).find(kind)); }

  /// Class numbers, indices or counts, as opposed to pixels and sound samples.
  bool holdsWholeNumbers(TensorId id) const {
    const TensorType& source = typeOf(paths_.source(id));
    return isInteger(source.dtype) && !source.isQuantized() && elementSize(source.dtype) >= 4;
  }

  void checkBias() {
    const TensorId bias = operand(OperandKind::Bias);
    if (!isQuantized(bias) || !graph_.tensors[bias].data) return;
    const Value biases = decodeConstant(graph_, bias);
    checkBiasRange(bias, biases);
    if (isQuantized(operand(OperandKind::Data)) && isQuantized(operand(OperandKind::Weights)))
      checkBiasScale(bias, biases);
  }

  void checkBiasRange(TensorId bias, const Value& biases) {
    const double end = static_cast<double>(rangeOf(biases.dtype()).highest) * (1 - kFloatPrecision);
    Ints clipped;
    for (int64_t channel = 0; channel < biases.count(); ++channel) {
      if (std::abs(numberAt(biases, channel)) >= end) clipped.push_back(channel);
    }
    if (clipped.empty()) return;
    report(Finding::Kind::BiasRange, true,
           fmt::format("the bias of channel {}{} lies at an end of the {} range, so it was clipped "
                       "and its sum can overflow. {}",
                       clipped[0],
                       clipped.size() > 1 ? fmt::format(" and {} more", clipped.size() - 1) : "",
                       nameOf(biases.dtype()),
                       elementSize(biases.dtype()) < 4
                           ? "Store the bias as int32"
                           : "Its step is the input's times the weights': give these weights a "
                             "larger scale"),
           bias,
           {{"channel", static_cast<double>(clipped[0])},
            {"count", static_cast<double>(clipped.size())}});
  }

  void checkBiasScale(TensorId bias, const Value& biases) {
    const TensorType& weights = typeOf(operand(OperandKind::Weights));
    if (weights.isPerChannel() && std::ssize(weights.quantization->scales) != biases.count())
      return;
    const double inputScale = typeOf(operand(OperandKind::Data)).scale();
    double worstSteps = -1;
    std::string worst;
    for (int64_t channel = 0; channel < biases.count(); ++channel) {
      const double wanted = inputScale * weights.scale(channel);
      const double stated = biases.type().scale(channel);
      const double gap = std::abs(stated - wanted);
      const double steps =
          gap * std::abs(numberAt(biases, channel)) / typeOf(node_.output()).scale();
      if (!(gap > kBiasScaleTolerance * wanted && steps > worstSteps)) continue;
      worstSteps = steps;
      worst = fmt::format(
          "the bias scale of channel {} is {:.4g}, where input times weight scale is {:.4g}, which "
          "moves the result by {:.1f} steps",
          channel, stated, wanted, steps);
    }
    if (!worst.empty())
      report(Finding::Kind::BiasScale, worstSteps > 1, worst, bias, {{"steps", worstSteps}});
  }

  /// Converters bring each operand to the result's scale first, often many operators earlier.
  void checkSharedRange() {
    const TensorType& result = typeOf(node_.output());
    TensorId narrowest = kNoTensor;
    for (const TensorId operand : node_.inputs) {
      const TensorId id = paths_.firstQuantized(operand);
      if (!isQuantized(id) || facts_.isConstant({place_.graph, paths_.source(id)})) continue;
      if (narrowest == kNoTensor || widthOf(typeOf(id)) < widthOf(typeOf(narrowest)))
        narrowest = id;
    }
    if (narrowest == kNoTensor) return;
    const double span = widthOf(typeOf(narrowest));
    if (!(widthOf(result) > kUnequalRanges * span)) return;
    const double levels = std::ceil(span / result.scale());
    const bool hasWholeNumbers =
        std::ranges::any_of(node_.inputs, [&](TensorId id) { return holdsWholeNumbers(id); });
    report(Finding::Kind::ConcatRange,
           paths_.isShown(node_.output()) && levels < kFewestLevelsOfAnOutput,
           fmt::format("'{}' spans {:.4g} and the result {:.4g}, which leaves it {:.0f} of the "
                       "result's levels. {}: keep them apart, or join them in float",
                       tensorLabel(graph_, narrowest), span, widthOf(result), levels,
                       hasWholeNumbers ? "Class numbers or indices set the scale of all operands"
                                       : "Operands of unlike ranges share one scale"),
           narrowest, {{"span", span}, {"result_span", widthOf(result)}, {"levels", levels}});
  }

  void checkWholeNumbers() {
    const double step = typeOf(node_.output()).scale();
    if (!holdsWholeNumbers(node_.input(0)) || isQuantized(node_.input(0)) || !(step > 1)) return;
    report(
        Finding::Kind::Collapse, false,
        fmt::format("it stores the whole numbers of '{}' in steps of {:.3g}, so neighbours become "
                    "one. Keep class numbers and indices as integers",
                    tensorLabel(graph_, paths_.source(node_.input(0))), step),
        node_.output(), {{"step", step}});
  }

  void checkLogits() {
    if (!isQuantized(node_.input(0))) return;
    const TensorType& logits = typeOf(node_.input(0));
    const double step = double{logits.scale()} * node_.options.as<SoftmaxOptions>().beta;
    if (!(step > kCoarsestLogitStep)) return;
    const NodeId producer = facts_.topology(place_.graph).producer(paths_.source(node_.input(0)));
    const bool isMasked = producer != kNoNode && appliesMask(graph_.nodes[producer], logits);
    const std::string loss = fmt::format(
        "is stored in steps of {:.3g}, so scores that are closer get the same probability",
        logits.scale());
    if (!isMasked) {
      return report(Finding::Kind::Collapse, false,
                    "its input " + loss + ". Narrow that range, or give it 16 bits", node_.input(0),
                    {{"step", logits.scale()}});
    }
    // The scores are lost where the mask is applied, and the SOFTMAX only shows it.
    findings_.push_back({Finding::Kind::MaskRange,
                         Finding::Severity::Fault,
                         NodeRef{place_.graph, producer},
                         "the mask sets the scale: its result " + loss +
                             ". Use a mask just below the lowest score, or keep this part in float",
                         graph_.nodes[producer].output(),
                         {{"step", logits.scale()}}});
  }

  /// A mask is added or selected, and leaves a range that lies all but wholly below zero, unless
  /// ranges are symmetric as in 16 bits.
  static bool appliesMask(const Node& node, const TensorType& result) {
    const bool combines = node.code == Op::Add || node.code == Op::Sub ||
                          operatorOf(node).category == Category::Logic;
    const double highest =
        static_cast<double>(rangeOf(result.dtype).highest - result.zeroPoint()) * result.scale();
    return combines &&
           (elementSize(result.dtype) > 1 || kUnequalRanges * highest < widthOf(result));
  }

  const ModelFacts& facts_;
  const ValuePaths& paths_;
  NodeRef place_;
  const Graph& graph_;
  const Node& node_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> checkRanges(const ModelFacts& facts, const ValuePaths& paths, NodeRef node) {
  return RangeCheck(facts, paths, node).run();
}

}  // namespace cs

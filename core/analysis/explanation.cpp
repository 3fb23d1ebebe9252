#include "core/analysis/explanation.h"

#include "core/base/text.h"
#include "core/ir/convert.h"
#include "core/ops/kit/window.h"
#include "core/ops/linear/linear_arithmetic.h"
#include "core/ops/resource_state.h"

namespace cs {
namespace {

bool runsInIntegers(const Call& call, int64_t channelAxis) {
  const LinearPath path =
      linearPath({call.input(0).type(), call.input(1).type(),
                  call.has(2) ? &call.input(2).type() : nullptr, call.outputType()},
                 channelAxis, true);
  return (path == LinearPath::Narrow || path == LinearPath::Wide) &&
         call.input(0).type().isQuantized() && call.outputType().isQuantized();
}

class Sum {
 public:
  Sum(const Call& call, int64_t channel, Explanation& explanation)
      : input_(call.input(0)),
        weights_(call.input(1)),
        channel_(channel),
        explanation_(explanation) {}

  void addRow(int64_t row) {
    const int64_t depth = weights_.shape()[1];
    addRun(row * depth, channel_ * depth, depth);
  }

  void addWindow(const Ints& index, const auto& options, bool isDepthwise) {
    const Shape& image = input_.shape();
    const Shape& filter = weights_.shape();
    const WindowAxis down(image[1], filter[1], options.strideH, options.dilationHFactor,
                          options.padding);
    const WindowAxis across(image[2], filter[2], options.strideW, options.dilationWFactor,
                            options.padding);
    const int64_t depth = isDepthwise ? 1 : filter[3];
    const int64_t channelsPerGroup = filter[isDepthwise ? 3 : 0] / (image[3] / depth);
    for (int64_t tap = 0; tap < down.size * across.size; ++tap) {
      const int64_t y = index[1] * down.stride + tap / across.size * down.dilation - down.before;
      const int64_t x =
          index[2] * across.stride + tap % across.size * across.dilation - across.before;
      if (y < 0 || y >= image[1] || x < 0 || x >= image[2]) continue;
      const int64_t pixel = (index[0] * image[1] + y) * image[2] + x;
      addRun(pixel * image[3] + channel_ / channelsPerGroup * depth,
             isDepthwise ? tap * filter[3] + channel_
                         : (channel_ * down.size * across.size + tap) * depth,
             depth);
    }
  }

 private:
  void addRun(int64_t firstInput, int64_t firstWeight, int64_t count) {
    const auto centred = [&](const Value& value, int64_t position) {
      return static_cast<int64_t>(numberAt(value, position)) - value.type().zeroPoint(channel_);
    };
    for (int64_t i = 0; i < count; ++i)
      explanation_.accumulator +=
          centred(input_, firstInput + i) * centred(weights_, firstWeight + i);
    explanation_.terms += count;
  }

  const Value& input_;
  const Value& weights_;
  int64_t channel_;
  Explanation& explanation_;
};

void accumulate(const Node& node, const Call& call, int64_t position, Explanation& explanation) {
  const TensorType& result = call.outputType();
  Sum sum(call, position % result.dim(-1), explanation);
  if (node.code == Op::FullyConnected) {
    require(node.options.integer("weights_format") == 0, "shuffled weights cannot be explained");
    sum.addRow(position / result.dim(-1));
  } else if (node.code == Op::Conv2D) {
    sum.addWindow(unravel(position, result.shape), node.options.as<Conv2DOptions>(), false);
  } else {
    sum.addWindow(unravel(position, result.shape), node.options.as<DepthwiseConv2DOptions>(), true);
  }
}

/// An edit or a hook can have replaced an operand or the result by one of another shape.
void requireShapesFit(const Node& node, const Call& call) {
  const TensorType& input = call.input(0).type();
  const TensorType& weights = call.input(1).type();
  const TensorType& result = call.outputType();
  const bool isDepthwise = node.code == Op::DepthwiseConv2D;
  const bool isMatrix = node.code == Op::FullyConnected;
  bool fits = weights.rank() == (isMatrix ? 2 : 4) && result.rank() > 0 && input.count() > 0 &&
              weights.count() > 0 && weights.dim(isDepthwise ? 3 : 0) == result.dim(-1) &&
              (!call.has(2) || call.input(2).count() == result.dim(-1));
  if (fits && isMatrix) fits = input.count() == result.count() / result.dim(-1) * weights.dim(1);
  if (fits && !isMatrix) {
    const int64_t depth = isDepthwise ? 1 : weights.dim(3);
    fits = input.rank() == 4 && result.rank() == 4 && input.dim(0) == result.dim(0) &&
           input.dim(3) % depth == 0 && result.dim(3) % (input.dim(3) / depth) == 0;
  }
  require(fits, "the operands do not fit this result");
}

}  // namespace

bool isExplainable(const Node& node) {
  return node.code == Op::Conv2D || node.code == Op::DepthwiseConv2D ||
         node.code == Op::FullyConnected;
}

Explanation explainElement(const Node& node, const std::vector<Value>& operands,
                           const TensorType& result, int64_t position, Rounding rounding) {
  require(isExplainable(node), "only CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED are explained");
  const TensorTypePtr resultType = std::make_shared<TensorType>(result);
  Resources none;
  const Call call(operands, {&resultType, 1}, none, {.rounding = rounding});
  require(call.has(0) && call.has(1), "the operands have no values");
  require(position >= 0 && position < result.count(), "there is no such element");
  requireShapesFit(node, call);
  const DType biasType = call.has(2)
                             ? operands[2].dtype()
                             : static_cast<DType>(node.options.integer("quantized_bias_type"));
  const LinearPlan plan{
      .channelAxis = node.code == Op::DepthwiseConv2D ? 3 : 0,
      .activation = static_cast<Activation>(node.options.integer("fused_activation_function")),
      .isMatrix = node.code == Op::FullyConnected,
      .hasInt32Bias = biasType == DType::Int32};
  require(runsInIntegers(call, plan.channelAxis),
          "this {} does not run in integers from end to end", operatorName(node));

  const Requantization constants(plan, call);
  const int64_t channel = position % result.dim(-1);
  Explanation e{.bias = constants.wideBiases[channel],
                .inputScale = operands[0].type().scale(),
                .weightScale = operands[1].type().scale(channel),
                .outputScale = result.scale(),
                .multiplier = {constants.mantissas[channel], constants.exponents[channel]},
                .roundsOnce = operands[0].dtype() == DType::Int16 && !constants.hasInt32Bias,
                .zeroPoint = constants.narrowing.zeroPoint,
                .lowest = constants.narrowing.lowest,
                .highest = constants.narrowing.highest};
  accumulate(node, call, position, e);
  const int64_t sum = e.accumulator + e.bias;
  const auto narrowSum = static_cast<int32_t>(sum);
  e.highProduct = rescale(narrowSum, {e.multiplier.mantissa, std::max(e.multiplier.exponent, 0)});
  e.rounded = e.roundsOnce ? rescaleWide(sum, e.multiplier) : rescale(narrowSum, e.multiplier);
  if (!constants.factors.empty()) {
    e.factor = constants.factors[channel];
    e.rounded =
        saturate(std::nearbyint(static_cast<float>(narrowSum) * *e.factor), {INT32_MIN, INT32_MAX});
  }
  e.result = constants.narrowing(static_cast<int32_t>(e.rounded));
  return e;
}

std::vector<ExplanationStep> stepsOf(const Explanation& e) {
  const int64_t sum = e.accumulator + e.bias;
  const double factor = double{e.inputScale} * e.weightScale / e.outputScale;
  const int exponent = e.multiplier.exponent;
  const int64_t unclamped = e.rounded + e.zeroPoint;
  const auto text = [](int64_t number) { return std::to_string(number); };
  const std::string exact = fmt::format("exactly {:.4f}", static_cast<double>(sum) * factor);
  std::vector<ExplanationStep> steps{
      {"Accumulator", text(e.accumulator), "sum of " + plural(e.terms, "product")},
      {"Bias", text(e.bias), fmt::format("makes {}", sum)},
      {"Scale", fmt::format("{:.6g}", factor),
       fmt::format("{:.4g} × {:.4g} / {:.4g}", e.inputScale, e.weightScale, e.outputScale)},
      {"Multiplier", text(e.multiplier.mantissa),
       e.roundsOnce ? "/ 2³¹, cut to 16 bits" : fmt::format("/ 2³¹, rounds to {}", e.highProduct)},
      {"Shift", text(exponent),
       exponent > 0 ? fmt::format("× {:.0f}, before the multiplier", std::ldexp(1, exponent))
                    : fmt::format("/ {:.0f}", std::ldexp(1, -exponent))},
      {"Rounding", text(e.rounded), (e.roundsOnce || e.factor ? "once; " : "twice; ") + exact},
      {"Zero point", text(e.zeroPoint), fmt::format("makes {}", unclamped)},
      {"Clamp", fmt::format("{} … {}", e.lowest, e.highest),
       unclamped == e.result ? "not reached"
                             : fmt::format("cuts off {}", std::abs(unclamped - e.result))},
      {"Result", text(e.result),
       fmt::format("stands for {:.6g}",
                   static_cast<double>(e.result - e.zeroPoint) * e.outputScale)}};
  if (e.factor)
    std::erase_if(steps, [](const ExplanationStep& step) {
      return step.name == "Multiplier" || step.name == "Shift";
    });
  return steps;
}

}  // namespace cs

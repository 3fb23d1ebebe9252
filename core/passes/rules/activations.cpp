#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/passes/rules/families.h"
#include "core/passes/rules/linear_layer.h"

namespace cs::passes {
namespace {

/// In recurrent operators the option is the cell's activation. TFLite refuses one in CONCATENATION
/// and L2_NORMALIZATION, and few runtimes apply one in TRANSPOSE_CONV.
constexpr std::string_view kActivationAfterProducer =
    "RELU|RELU6|RELU_N1_TO_1(producer=ADD|SUB|MUL|DIV|CONV_2D|DEPTHWISE_CONV_2D|CONV_3D|"
    "FULLY_CONNECTED|AVERAGE_POOL_2D|MAX_POOL_2D|L2_POOL_2D|INSTANCE_NORM+!)";

Outcome fuseActivation(Match& m) {
  const RewriterNode& producer = m.node("producer");
  const TensorType& type = m.type(m.result());
  if (!sameEncoding(m.type(m["producer"]), type)) return decline("the activation also requantizes");
  if (type.dtype != DType::Float32 && !type.isQuantized())
    return decline("it works on plain integers");
  Activation wanted = m.root().code == Op::Relu    ? Activation::Relu
                      : m.root().code == Op::Relu6 ? Activation::Relu6
                                                   : Activation::ReluN1To1;
  const Activation present = activationOf(producer);
  if (present != Activation::None && present != wanted) {
    if (present == Activation::ReluN1To1 || wanted == Activation::ReluN1To1)
      return decline("no one activation does what the two do");
    wanted = Activation::Relu6;
  }
  return m.become(withActivation(producer, wanted));
}

Outcome separateActivation(Match& m) {
  const Activation activation = activationOf(m.root());
  if (activation == Activation::None) return decline("it has no fused activation");
  replaceRootThenActivate(m, withActivation(m.root(), Activation::None), activation);
  return applied();
}

Outcome becomeRelu6(Match& m) { return m.become(make(Op::Relu6, {m["x"]})); }
Outcome becomeGelu(Match& m) { return m.become(make(Op::Gelu, {m["x"]})); }

Outcome becomePrelu(Match& m) {
  if (!broadcastsInto(m.shape("alpha"), m.shape("x"))) return decline("alpha widens the input");
  replaceRootThenActivate(m, make(Op::Prelu, {m["x"], m["alpha"]}), activationOf(m.root()));
  return applied();
}

bool isScaledForErf(const Value& scaled, const Value& plain) {
  return scaled.shape() == plain.shape() &&
         std::ranges::equal(scaled.as<float>(), plain.as<float>(), [](double a, double b) {
           return std::abs(a * std::numbers::sqrt2 - b) <= 2e-5 * std::abs(b) + 1e-12;
         });
}

/// GELU's 1/√2 has gone into a copy of the first layer, and its ½ into the last.
Outcome becomeGeluBetweenLayers(Match& m) {
  const LinearLayer front(m, m.node("front"));
  const LinearLayer copy(m, m.node("copy"));
  if (!isScaledForErf(copy.weights(), front.weights()) ||
      !isScaledForErf(copy.bias(), front.bias()) || m.shape("front") != m.shape("copy")) {
    return decline("the layer before Erf is not the other one divided by √2");
  }
  LinearLayer back(m, m.root());
  back.scaleInputs(Value::of<float>({}, {2}));
  return m.become(withInput(back.build(), 0, m.add(make(Op::Gelu, {m["front"]}))));
}

constexpr PassDef kPasses[] = {
    {.name = "fuse_activation_function",
     .summary = "Move a RELU, RELU6 or RELU_N1_TO_1 into the operator before it",
     .pattern = kActivationAfterProducer,
     .before = "RELU(CONV_2D(x))",
     .after = "CONV_2D(x, #relu)",
     .rewrite = fuseActivation,
     .presets = kO1 | kSimplify},
    {.name = "separate_tconv_activation",
     .summary = "Move the activation of a float TRANSPOSE_CONV into an operator of its own",
     .pattern = "TRANSPOSE_CONV+",
     .before = "TRANSPOSE_CONV(x, #relu)",
     .after = "RELU(TRANSPOSE_CONV(x))",
     .rewrite = separateActivation,
     .stage = Stage::Late,
     .presets = kAlways,
     .isFloatOnly = true},
    {.name = "transform_min_max_to_relu6",
     .summary = "Turn max(min(x, 6), 0) into RELU6",
     .pattern = "MAXIMUM(MINIMUM(x, 6), 0); MINIMUM(MAXIMUM(x, 0), 6)",
     .after = "RELU6(x)",
     .rewrite = becomeRelu6,
     .presets = kO1 | kSimplify,
     .isFloatOnly = true},
    {.name = "transform_min_relu_to_relu6",
     .summary = "Turn relu(min(x, 6)) into RELU6",
     .pattern = "RELU(MINIMUM(x, 6)); MINIMUM(RELU(x), 6)",
     .after = "RELU6(x)",
     .rewrite = becomeRelu6,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify,
     .isFloatOnly = true},
    {.name = "fuse_prelu",
     .summary = "Turn relu(x) + (x − |x|)·alpha·0.5 into PRELU",
     .pattern =
         "ADD+(RELU(x), {MUL(MUL($negative, #alpha), 0.5); MUL(MUL($negative, 0.5), #alpha)})"
         "$negative: SUB(x, ABS(x))",
     .after = "PRELU(x, #alpha)",
     .rewrite = becomePrelu,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify,
     .isFloatOnly = true},
    {.name = "fuse_gelu",
     .summary = "Turn x·(1 + Erf(x/√2))·0.5 into GELU",
     .pattern = "MUL(MUL(x, $gate), 0.5); MUL(MUL(x, 0.5), $gate); MUL(x, MUL($gate, 0.5))"
                "$gate: ADD(Erf({MUL(x, 0.707107); DIV(x, 1.41421)}), 1)",
     .after = "GELU(x)",
     .rewrite = becomeGelu,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify,
     .isFloatOnly = true},
    {.name = "replace_with_fc_gelu_fc",
     .summary = "Recover a GELU whose constants were folded into the FULLY_CONNECTED around it",
     .pattern =
         "FULLY_CONNECTED+(MUL(front=FULLY_CONNECTED(x), ADD(Erf(copy=FULLY_CONNECTED(x)), 1)))",
     .after = "FULLY_CONNECTED(GELU(FULLY_CONNECTED(x)))",
     .rewrite = becomeGeluBetweenLayers,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify,
     .isFloatOnly = true},
};

}  // namespace

Family activations() { return kPasses; }

}  // namespace cs::passes

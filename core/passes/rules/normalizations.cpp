#include <algorithm>

#include "core/ir/convert.h"
#include "core/passes/rules/families.h"
#include "core/passes/rules/linear_layer.h"

namespace cs::passes {
namespace {

constexpr std::string_view kInstanceNorm =
    "ADD+(MUL(x, gain={MUL($inverse, #gamma); $inverse}), SUB(#beta, MUL($mean, gain)));"
    "MUL+(SUB(x, $mean), $inverse);"
    "DIV+(SUB(x, $mean), {SQRT($padded); POW($padded, 0.5); ADD(SQRT($variance), #margin)});"
    "MUL+(layer=INSTANCE_NORM!, #scale); ADD+(layer=INSTANCE_NORM!, #shift)"
    "$mean: mean=MEAN(x, #mean_axes)"
    "$centre: centre=MEAN(x, #centre_axes)"
    "$variance: variance=MEAN({SQUARED_DIFFERENCE(x, $centre); SQUARE(SUB(x, $centre))}, "
    "#variance_axes)"
    "$padded: ADD($variance, #epsilon)"
    "$inverse: RSQRT($padded)";

Outcome fuseInstanceNorm(Match& m) {
  if (m.has("layer")) return absorbScaleAndShift(m);
  const Shape shape = m.shape("x");
  const int64_t rank = std::ssize(shape);
  if (rank != 3 && rank != 4) return decline("the input has neither three nor four axes");
  // INSTANCE_NORM takes NHWC, or [N, C, L].
  const int64_t channelAxis = rank == 4 ? 3 : 1;
  for (const char* mean : {"mean", "centre", "variance"}) {
    if (!std::ranges::is_permutation(axesOf(m.graph(), m.node(mean).input(1), rank),
                                     rank == 4 ? Ints{1, 2} : Ints{2}) ||
        !m.node(mean).options.as<ReducerOptions>().keepDims) {
      return decline("the means are not over the spatial axes, with keep_dims");
    }
  }
  const Value small = m.value(m.has("margin") ? "margin" : "epsilon");
  if (small.count() != 1) return decline("epsilon is not a scalar");
  auto epsilon = static_cast<float>(numberAt(small, 0));
  if (m.has("margin")) {
    // √v + e and √(v + e²) are equal for v = 0, and never further apart than e.
    if (!(epsilon >= 0 && epsilon <= 1e-6F))
      return decline("epsilon is added after the root, and too large to move");
    epsilon *= epsilon;
  }
  const auto vector = [&](const char* name, float fallback) {
    const Value given = m.has(name) ? m.value(name) : Value::of<float>({}, {fallback});
    return m.constant(alongAxis(given, rank, channelAxis, shape[channelAxis]), name);
  };
  const InstanceNormOptions options{.epsilon = epsilon,
                                    .fusedActivationFunction = activationOf(m.root())};
  return m.become(make(Op::InstanceNorm, {m["x"], vector("gamma", 1), vector("beta", 0)},
                       Options::of(options)));
}

Value alongLastAxis(const Match& m, const char* name) {
  const Shape shape = m.shape("x");
  require(!shape.empty(), "the input has no channels");
  return alongAxis(m.value(name), std::ssize(shape), std::ssize(shape) - 1, shape.back());
}

/// The CONV_2Ds that read the tensor, directly or through a spatial MEAN. Throws if anything else
/// does.
std::vector<const RewriterNode*> convolutionsAfter(const Rewriter& graph, TensorId start) {
  std::vector<const RewriterNode*> convolutions;
  for (std::vector<TensorId> pending{start}; !pending.empty();) {
    const TensorId id = pending.back();
    pending.pop_back();
    const std::vector<const RewriterNode*> readers = graph.readers(id);
    require(graph.uses(id) == std::ssize(readers), "the result is an output, or read twice");
    for (const RewriterNode* reader : readers) {
      const bool isUsable = graph.problem(reader->id).empty() && reader->input(0) == id;
      if (isUsable && reader->code == Op::Conv2D) {
        convolutions.push_back(reader);
        continue;
      }
      require(isUsable && reader->code == Op::Mean && graph.isConstant(reader->input(1)) &&
                  graph.type(reader->output()).rank() == 4 &&
                  std::ranges::count(axesOf(graph, reader->input(1), 4), 3) == 0,
              "something other than CONV_2D reads the result");
      pending.push_back(reader->output());
    }
  }
  return convolutions;
}

Outcome fusePreactivation(Match& m) {
  if (activationOf(m.root()) != Activation::Relu) return decline("the ADD has no fused RELU");
  const Value gamma = alongLastAxis(m, "gamma");
  const Value beta = alongLastAxis(m, "beta");
  if (m.has("layer")) {
    // All of it fits into the convolution before, whatever the sign of gamma.
    LinearLayer layer(m, m.node("layer"));
    layer.scaleOutputs(gamma);
    layer.shiftOutputs(beta);
    replaceRootThenActivate(m, layer.build(), Activation::Relu);
    return applied();
  }
  const Value shift = compute(Op::Div, {beta, gamma});
  if (std::ranges::min(gamma.as<float>()) <= 0 || !isFinite(shift))
    return decline("a gamma is not positive");
  for (const RewriterNode* convolution : convolutionsAfter(m.graph(), m.result())) {
    LinearLayer layer(m, *convolution);
    layer.scaleInputs(gamma);
    m.replace(*convolution, layer.build());
  }
  return m.become(withInput(withInput(m.root(), 0, m["x"]), 1, m.constant(shift, "shift")));
}

Outcome makeGammaPositive(Match& m) {
  constexpr float kTiny = 1e-10F;
  if (activationOf(m.root()) != Activation::Relu) return decline("the ADD has no fused RELU");
  if (std::ranges::min(alongLastAxis(m, "gamma").as<float>()) >= 0)
    return decline("no gamma is negative");
  Value gamma = m.value("gamma").clone();
  std::ranges::replace_if(gamma.writable<float>(), [](float g) { return g < 0; }, kTiny);
  m.replace(m.node("product"),
            withInput(withInput(m.node("product"), 0, m["x"]), 1, m.constant(gamma, "gamma")));
  return applied();
}

Outcome becomeDepthwise(Match& m) {
  if (m.type(m["x"]).rank() != 4) return decline("the input is not an image");
  const Value gamma = alongLastAxis(m, "gamma");
  const DepthwiseConv2DOptions options{.padding = Padding::Valid,
                                       .strideW = 1,
                                       .strideH = 1,
                                       .depthMultiplier = 1,
                                       .fusedActivationFunction = activationOf(m.root())};
  return m.become(make(Op::DepthwiseConv2D,
                       {m["x"], m.constant(gamma.reshaped({1, 1, 1, gamma.count()}), "filter"),
                        m.constant(alongLastAxis(m, "beta"), "bias")},
                       Options::of(options)));
}

constexpr PassDef kPasses[] = {
    {.name = "fuse_instnorm",
     .summary =
         "Turn a mean, a variance and the arithmetic that normalizes by them into INSTANCE_NORM",
     .pattern = kInstanceNorm,
     .before = "DIV(SUB(x, mean=MEAN(x)), SQRT(ADD(MEAN(SQUARED_DIFFERENCE(x, mean)), #epsilon)))",
     .after = "INSTANCE_NORM(x, #gamma, #beta)",
     .rewrite = fuseInstanceNorm,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify,
     .isFloatOnly = true,
     .circleOnly = "INSTANCE_NORM"},
    {.name = "fuse_preactivation_batchnorm",
     .summary = "Move the scale and shift of relu(x·gamma + beta) into the convolutions around it",
     .pattern = "ADD+(MUL!(x={layer=CONV_2D!; other}, #gamma), #beta)",
     .before = "CONV_2D(ADD(MUL(CONV_2D(x), #gamma), #beta))",
     .after = "CONV_2D(RELU(CONV_2D(x, #scaled, #bias)))",
     .rewrite = fusePreactivation,
     .isFloatOnly = true},
    {.name = "make_batchnorm_gamma_positive",
     .summary = "In relu(x·gamma + beta), set each negative gamma to 1e-10",
     .pattern = "ADD+(product=MUL!(x, #gamma), #beta)",
     .after = "ADD(MUL(x, #positive), #beta)",
     .rewrite = makeGammaPositive,
     .isFloatOnly = true,
     .changesValues = true},
    {.name = "replace_cw_mul_add_with_depthwise_conv",
     .summary = "Turn a MUL and an ADD by channel into a 1×1 DEPTHWISE_CONV_2D",
     .pattern = "ADD+(MUL(x, #gamma), #beta)",
     .after = "DEPTHWISE_CONV_2D(x, #gamma, #beta)",
     .rewrite = becomeDepthwise,
     .stage = Stage::Late,
     .isFloatOnly = true},
};

}  // namespace

Family normalizations() { return kPasses; }

}  // namespace cs::passes

// Arithmetic that the constants of a convolution or FULLY_CONNECTED can do for free.

#include "core/ir/convert.h"
#include "core/ops/kit/window.h"
#include "core/passes/rules/families.h"
#include "core/passes/rules/linear_layer.h"

namespace cs::passes {
namespace {

Outcome absorbShiftIntoFullyConnected(Match& m) {
  const DType dtype = m.type(m.result()).dtype;
  if (dtype != DType::Float32 && dtype != DType::Int16)
    return decline("the pass is for float32 and int16 only");
  return absorbScaleAndShift(m);
}

Outcome absorbFromInput(Match& m) {
  const Value constant = m.value(m.has("scale") ? "scale" : "shift");
  if (!broadcastsInto(constant.shape(), m.shape("x")))
    return decline("the constant widens the input");
  LinearLayer layer(m, m.root());
  const int64_t rank = std::max<int64_t>(constant.type().rank(), 1);
  const Value perInput = alongAxis(constant, rank, rank - 1, layer.weights().type().dim(-1));
  if (m.has("scale")) {
    layer.scaleInputs(perInput);
  } else {
    layer.shiftInputs(perInput);
  }
  return m.become(withInput(layer.build(), 0, m["x"]));
}

Outcome sumLayers(Match& m) {
  if (m.node("a").options.integer("keep_num_dims") != m.node("b").options.integer("keep_num_dims"))
    return decline("only one of the layers keeps its input's axes");
  LinearLayer layer(m, m.node("a"));
  layer.add({m, m.node("b")});
  layer.replaceRoot();
  return applied();
}

/// A TRANSPOSE_CONV crops its full result by what its padding mode and output shape imply.
Outcome absorbSlice(Match& m) {
  if (!m.graph().hasFixedShape(m.result())) return decline("the result's shape is not fixed");
  const RewriterNode& conv = m.node("layer");
  const Ints begin = integersOf(m.value("begin"));
  const Shape full = m.shape("layer");
  const Shape cut = m.type(m.result()).shape;
  if (cut[0] != full[0] || elementCount(cut) == 0) return decline("it cuts the batch");

  auto options = conv.options.as<TransposeConvOptions>();
  const Shape& filter = m.type(m["filter"]).shape;
  const auto cropsAlike = [&](Padding padding, int axis, int64_t stride) {
    return (padding == Padding::Same || cut[axis] >= filter[axis]) &&
           WindowAxis(cut[axis], filter[axis], stride, 1, padding).before ==
               WindowAxis(full[axis], filter[axis], stride, 1, options.padding).before +
                   begin[axis];
  };
  for (const Padding padding : {Padding::Valid, Padding::Same}) {
    if (!cropsAlike(padding, 1, options.strideH) || !cropsAlike(padding, 2, options.strideW))
      continue;
    LinearLayer layer(m, conv);
    if (cut[3] != full[3]) layer.cutOutputs(begin[3], cut[3]);
    RewriterNode fused = withInput(layer.build(), 0, integerList(m, cut, "output_shape"));
    options.padding = padding;
    fused.options = Options::of(options);
    return m.become(fused);
  }
  return decline("neither SAME nor VALID padding gives this crop");
}

Outcome absorbPad(Match& m) {
  if (m.root().options.integer("padding") != static_cast<int64_t>(Padding::Valid))
    return decline("it pads already");
  const Shape image = m.shape("x");
  const Shape filter = m.shape("filter");
  if (image.size() != 4 || filter.size() != 4 || image[1] <= 0 || image[2] <= 0)
    return decline("the image's size is not fixed");
  Ints same{0, 0};
  for (const auto& [axis, letter] : {std::pair(1, 'h'), std::pair(2, 'w')}) {
    const Options& options = m.root().options;
    const WindowAxis window(
        image[axis], filter[axis], options.integer(fmt::format("stride_{}", letter)),
        options.integer(fmt::format("dilation_{}_factor", letter)), Padding::Same);
    if (window.stride > 1) m.assumeSize(m["x"], axis);
    same = joinShapes(same, {window.before, window.padded() - window.before - window.input});
  }
  if (integersOf(m.value("paddings")) != joinShapes(same, {0, 0}))
    return decline("SAME would pad differently");
  return m.become(
      withOption(withInput(m.root(), 0, m["x"]), "padding", static_cast<int64_t>(Padding::Same)));
}

constexpr PassDef fusion(std::string_view name, std::string_view summary, std::string_view pattern,
                         std::string_view after, int presets = kO1 | kSimplify,
                         Outcome (*rewrite)(Match&) = absorbScaleAndShift) {
  return {.name = name,
          .summary = summary,
          .pattern = pattern,
          .after = after,
          .rewrite = rewrite,
          .presets = presets,
          .isFloatOnly = true};
}

constexpr PassDef kPasses[] = {
    fusion("fuse_mul_with_conv", "Move a MUL by channel into the CONV_2D before it",
           "MUL+(layer=CONV_2D!(x), #scale)", "CONV_2D(x, #scaled)"),
    fusion("fuse_add_with_conv", "Move an ADD by channel into the bias of the CONV_2D before it",
           "ADD+(layer=CONV_2D!(x), #shift)", "CONV_2D(x, #bias)"),
    fusion("fuse_batchnorm_with_conv",
           "Move a MUL and an ADD by channel into the CONV_2D before them",
           "ADD+(MUL!(layer=CONV_2D!(x), #scale), #shift)", "CONV_2D(x, #scaled, #bias)"),
    fusion("fuse_mul_with_dwconv", "Move a MUL by channel into the DEPTHWISE_CONV_2D before it",
           "MUL+(layer=DEPTHWISE_CONV_2D!(x), #scale)", "DEPTHWISE_CONV_2D(x, #scaled)", kSimplify),
    fusion("fuse_add_with_dwconv",
           "Move an ADD by channel into the bias of the DEPTHWISE_CONV_2D before it",
           "ADD+(layer=DEPTHWISE_CONV_2D!(x), #shift)", "DEPTHWISE_CONV_2D(x, #bias)", kSimplify),
    fusion("fuse_batchnorm_with_dwconv",
           "Move a MUL and an ADD by channel into the DEPTHWISE_CONV_2D before them",
           "ADD+(MUL!(layer=DEPTHWISE_CONV_2D!(x), #scale), #shift)",
           "DEPTHWISE_CONV_2D(x, #scaled, #bias)"),
    fusion("fuse_add_with_tconv",
           "Move an ADD by channel into the bias of the TRANSPOSE_CONV before it",
           "ADD+(layer=TRANSPOSE_CONV!, #shift)", "TRANSPOSE_CONV(#bias)"),
    fusion("fuse_batchnorm_with_tconv",
           "Move a MUL and an ADD by channel into the TRANSPOSE_CONV before them",
           "ADD+(MUL!(layer=TRANSPOSE_CONV!, #scale), #shift)", "TRANSPOSE_CONV(#scaled, #bias)"),
    fusion("fuse_slice_with_tconv",
           "Make a TRANSPOSE_CONV compute only what the SLICE after it keeps",
           "SLICE(layer=TRANSPOSE_CONV+!(#shape, #filter, x), #begin, #size)",
           "TRANSPOSE_CONV(#size, #filter, x)", kO1 | kSimplify, absorbSlice),
    {.name = "fuse_pad_with_conv",
     .summary = "Turn a PAD and a VALID convolution into a SAME one, where that pads alike",
     .pattern = "CONV_2D|DEPTHWISE_CONV_2D+(PAD(x, #paddings), #filter)",
     .after = "CONV_2D(x, #filter)",
     .rewrite = absorbPad,
     .presets = kSimplify,
     .isFloatOnly = true},
    fusion("fuse_mul_with_fullyconnected",
           "Move a MUL by output into the FULLY_CONNECTED before it",
           "MUL+(layer=FULLY_CONNECTED!(x), #scale)", "FULLY_CONNECTED(x, #scaled)"),
    {.name = "fuse_add_with_fully_connected",
     .summary = "Move an ADD by output into the bias of the FULLY_CONNECTED before it",
     .pattern = "ADD+(layer=FULLY_CONNECTED!(x), #shift)",
     .after = "FULLY_CONNECTED(x, #bias)",
     .rewrite = absorbShiftIntoFullyConnected,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify,
     .isFloatOnlyInPresets = true},
    fusion("fuse_mul_to_fullyconnected_weights",
           "Move a MUL by input into the weights of the FULLY_CONNECTED after it",
           "FULLY_CONNECTED+(MUL(x, #scale))", "FULLY_CONNECTED(x, #scaled)", kO1 | kSimplify,
           absorbFromInput),
    fusion("fuse_add_to_fullyconnected_bias",
           "Move an ADD by input into the bias of the FULLY_CONNECTED after it",
           "FULLY_CONNECTED+(ADD(x, #shift))", "FULLY_CONNECTED(x, #bias)", kO1 | kSimplify,
           absorbFromInput),
    fusion("fuse_horizontal_fc_layers", "Turn the sum of two FULLY_CONNECTED of one input into one",
           "ADD+(a=FULLY_CONNECTED!(x), b=FULLY_CONNECTED!(x))", "FULLY_CONNECTED(x, #sum)",
           kO1 | kSimplify, sumLayers),
};

}  // namespace

Family weightFusions() { return kPasses; }

}  // namespace cs::passes

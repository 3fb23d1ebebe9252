#include "core/passes/rules/linear_layer.h"

#include "core/ir/convert.h"

namespace cs::passes {

Value alongAxis(const Value& constant, int64_t rank, int64_t axis, int64_t size) {
  require(constant.dtype() == DType::Float32 || constant.type().isQuantized(),
          "the constant is not float32");
  const Shape shape = withLeadingOnes(constant.shape(), rank);
  require(rank > 0 && size > 0 &&
              (constant.count() == 1 || (constant.count() == size && shape[axis] == size)),
          "the constant is neither a scalar nor one value for each channel");
  const Value reals = dequantize(constant);
  if (reals.count() == size) return reals.reshaped({size});
  return Value::of({size}, std::vector<float>(size, reals.as<float>()[0]));
}

LinearLayer::LinearLayer(Edit& edit, const RewriterNode& node)
    : edit_(edit), node_(node), biasIndex_(node.code == Op::TransposeConv ? 3 : 2) {
  const int64_t rank = edit.type(node.output()).rank();
  const TensorType& weights = edit.type(node.input(1));
  const bool isNorm = node.code == Op::InstanceNorm;
  weightsAxis_ = node.code == Op::DepthwiseConv2D ? 3 : 0;
  resultAxis_ = isNorm && rank == 3 ? 1 : rank - 1;
  require(rank > 0 && weights.rank() > weightsAxis_, "the layer's shapes are not known");
  channels_ = isNorm ? edit.graph().shape(node.output())[resultAxis_] : weights.dim(weightsAxis_);
}

Value LinearLayer::perOutputChannel(TensorId constant) const {
  return alongAxis(edit_.graph().value(constant), edit_.type(node_.output()).rank(), resultAxis_,
                   channels_);
}

Value LinearLayer::weights() const {
  if (weights_) return weights_;
  const TensorId id = node_.input(1);
  require(edit_.graph().isConstant(id), "the weights are not constant");
  const Tensor& stored = edit_.graph().graph().tensors[id];
  require(stored.type.dtype == DType::Float32 && !stored.sparsity &&
              node_.options.integer("weights_format") == 0,
          "the weights are not plain float32");
  return edit_.graph().value(id);
}

Value LinearLayer::bias() const {
  if (bias_) return bias_;
  const TensorId id = node_.input(biasIndex_);
  if (id == kNoTensor) return Value::zeros({DType::Float32, {channels_}});
  require(edit_.graph().isConstant(id), "the bias is not constant");
  const Value stored = edit_.graph().value(id);
  return alongAxis(stored.reshaped({stored.count()}), 1, 0, channels_);
}

void LinearLayer::scaleOutputs(const Value& factors) {
  Shape shape(weights().type().rank(), 1);
  shape[weightsAxis_] = channels_;
  weights_ = compute(Op::Mul, {weights(), factors.reshaped(shape)});
  bias_ = compute(Op::Mul, {bias(), factors});
}

void LinearLayer::shiftOutputs(const Value& amounts) {
  bias_ = compute(Op::Add, {bias(), amounts});
}

void LinearLayer::scaleInputs(const Value& factors) {
  require(factors.count() == 1 || factors.count() == weights().type().dim(-1),
          "the layer reads its channels in groups");
  weights_ = compute(Op::Mul, {weights(), factors});
}

void LinearLayer::shiftInputs(const Value& amounts) {
  bias_ = compute(Op::FullyConnected, {amounts, weights(), bias()}).reshaped({channels_});
  require(isFinite(bias_), "the bias would not be finite");
}

void LinearLayer::add(const LinearLayer& other) {
  require(weights().shape() == other.weights().shape(), "the two layers differ in size");
  weights_ = compute(Op::Add, {weights(), other.weights()});
  shiftOutputs(other.bias());
}

void LinearLayer::cutOutputs(int64_t first, int64_t count) {
  const auto cut = [&](const Value& value, int64_t axis) {
    Ints begin(value.type().rank());
    Shape size = value.shape();
    begin[axis] = first;
    size[axis] = count;
    return compute(Op::Slice, {value, int32List(begin), int32List(size)});
  };
  weights_ = cut(weights(), weightsAxis_);
  bias_ = cut(bias(), 0);
}

RewriterNode LinearLayer::build() const {
  RewriterNode node = node_;
  if (weights_) {
    require(isFinite(weights_), "the weights would not be finite");
    node.inputs[1] = edit_.constant(weights_, "weights");
  }
  if (!bias_) return node;
  const TensorId old = node.input(biasIndex_);
  const bool isQuantized = edit_.type(node.output()).dtype != DType::Float32;
  require(!isQuantized || (old != kNoTensor && edit_.type(old).isQuantized()),
          "the layer has no quantized bias to add to");
  if (node.code == Op::TransposeConv) node.version = std::max(node.version, 3);
  return withInput(node, biasIndex_,
                   edit_.constant(isQuantized ? quantize(bias_, edit_.type(old)) : bias_, "bias"));
}

void LinearLayer::replaceRoot() const {
  const Activation activation = activationOf(edit_.root());
  // Few runtimes apply an activation that is fused into TRANSPOSE_CONV.
  if (node_.code == Op::TransposeConv && edit_.type(node_.output()).dtype == DType::Float32 &&
      edit_.graph().hasFixedShape(node_.output())) {
    replaceRootThenActivate(edit_, build(), activation);
  } else {
    edit_.replace(edit_.root(), withActivation(build(), activation));
  }
}

Outcome absorbScaleAndShift(Match& m) {
  LinearLayer layer(m, m.node("layer"));
  if (m.has("scale")) layer.scaleOutputs(layer.perOutputChannel(m["scale"]));
  if (m.has("shift")) layer.shiftOutputs(layer.perOutputChannel(m["shift"]));
  layer.replaceRoot();
  return applied();
}

}  // namespace cs::passes

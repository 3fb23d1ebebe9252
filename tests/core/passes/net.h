#pragma once

#include <gmock/gmock.h>

#include "core/passes/driver.h"
#include "tests/support/model_builder.h"

namespace cs::test {

/// Short words for the float graphs that passes are tried on. Weights are seeded noise.
class Net : public ModelBuilder {
 public:
  using T = TensorId;
  explicit Net(Format format = Format::Circle) : ModelBuilder(format) {}

  Shape shapeOf(T id) { return graph().tensors[id].type.shape; }
  T weights(const Shape& shape);
  T number(float value) { return constant(floats({}, {value})); }
  T integers(const Ints& values) { return constant(list(values)); }

  T arithmetic(Op code, T a, T b, Activation activation = Activation::None);
  T plus(T a, T b, Activation activation = Activation::None) {
    return arithmetic(Op::Add, a, b, activation);
  }
  T times(T a, T b) { return arithmetic(Op::Mul, a, b); }
  /// Between 0.5 and 1.5.
  T positive(T x) { return plus(op(Op::Logistic, {x}), number(0.5F)); }
  T custom(const std::string& code, std::vector<T> inputs, TensorType result,
           std::string options = {});
  T erf(T x) { return custom("Erf", {x}, f32(shapeOf(x))); }

  T conv(T x, int64_t channels);
  T depthwise(T x);
  /// Stride 2 and a 4×4 filter, so that the result is 2n + 2 high and wide.
  T transposedConv(T x, int64_t channels, Activation activation = Activation::None);
  T dense(T x, int64_t units) {
    return denseBy(x, weights({units, shapeOf(x).back()}), weights({units}));
  }
  T denseBy(T x, T matrix, T bias = kNoTensor);
  T maxPool(T x, int32_t size);
  T mean(T x, const Ints& axes, bool keepsAxes);
  T reshape(T x, const Shape& shape) { return op(Op::Reshape, {x, integers(shape)}); }
  T transpose(T x, const Ints& order) { return op(Op::Transpose, {x, integers(order)}); }
  T slice(T x, const Ints& begin, const Ints& size) {
    return op(Op::Slice, {x, integers(begin), integers(size)});
  }
  /// QUANTIZE to int8.
  T quantize(T x, float scale) {
    return op(Op::Quantize, {x}, {}, quantized(DType::Int8, shapeOf(x), scale));
  }
  T dequantize(T x) { return op(Op::Dequantize, {x}); }

  ModelPtr finish(T result);

 private:
  uint64_t seed_ = 100;
};

/// The operators of subgraph 0 in their order, with spaces between them.
std::string operatorsOf(const Model& model);
/// `names` has spaces between the passes.
PassResult applyNamed(const Model& model, const std::string& names,
                      const PassSettings& settings = {});
std::vector<Value> seededInputs(const Model& model);
/// Both models are valid, and give the same outputs on seeded inputs, but for rounding.
testing::AssertionResult computeTheSame(const Model& before, const Model& after);

}  // namespace cs::test

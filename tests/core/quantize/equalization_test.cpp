#include "core/quantize/equalization.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/base/error.h"
#include "tests/core/property.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

constexpr int64_t kChannels = 4;

/// Layers whose channels are up to 256 times apart, with what may stand between layers.
class RandomNetwork {
 public:
  ModelPtr build() {
    TensorId x = convolution(b_.input(f32({1, 6, 6, kChannels})));
    for (int64_t steps = pick(1, 6); steps > 0; --steps) x = step(x);
    if (pick(0, 3) == 0) b_.output(x);
    b_.output(convolution(x));
    return b_.build();
  }

 private:
  TensorId constant(const Shape& shape, int64_t run) {
    Value value = noise(f32(shape), pick(0, 1000)).clone();
    const Ints exponents = pickEach(kChannels, -7, 1);
    for (int64_t i = 0; float& x : value.writable<float>())
      x = std::ldexp(x, static_cast<int>(exponents[i++ / run % kChannels]));
    return b_.constant(value);
  }

  static Activation activation() {
    return pickFrom({Activation::None, Activation::Relu, Activation::Relu6});
  }

  TensorId convolution(TensorId x) {
    return b_.op(Op::Conv2D,
                 {x, constant({kChannels, 1, 1, kChannels}, kChannels), constant({kChannels}, 1)},
                 Options::of(Conv2DOptions{
                     .strideW = 1, .strideH = 1, .fusedActivationFunction = activation()}));
  }

  TensorId step(TensorId x) {
    switch (pick(0, 9)) {
      case 0:
        return b_.op(Op::DepthwiseConv2D,
                     {x, constant({1, 3, 3, kChannels}, 1), constant({kChannels}, 1)},
                     Options::of(DepthwiseConv2DOptions{.strideW = 1,
                                                        .strideH = 1,
                                                        .depthMultiplier = 1,
                                                        .fusedActivationFunction = activation()}));
      case 1: return b_.op(Op::Add, {x, convolution(x)});
      case 2: return b_.op(Op::Mul, {x, b_.op(Op::Logistic, {x})});
      case 3: return b_.op(pickFrom({Op::HardSwish, Op::Relu, Op::Relu6, Op::Tanh}), {x});
      case 4: return b_.op(pickFrom({Op::Add, Op::Sub, Op::Mul}), {x, constant({kChannels}, 1)});
      case 5:
        return b_.op(pickFrom({Op::MaxPool2D, Op::AveragePool2D}), {x},
                     Options::of(Pool2DOptions{
                         .strideW = 1, .strideH = 1, .filterWidth = 2, .filterHeight = 2}));
      case 6: return b_.op(Op::Mul, {x, b_.op(Op::Logistic, {convolution(x)})});
      case 7: return b_.op(Op::Prelu, {x, constant({1, 1, kChannels}, 1)});
      default: return convolution(x);
    }
  }

  ModelBuilder b_;
};

TEST(Equalization, KeepsFloatResults) {
  int64_t changed = 0;
  forAll(400, [&] {
    const ModelPtr model = RandomNetwork().build();
    const Samples samples{TrialSetup()};
    const PassResult result = equalize(*model, calibrate(model, samples), pickBool());
    changed += result.rewrites > 0;
    const std::vector<Value> inputs = Trial(model, samples[0]).records().read(0).values;
    const std::vector<Value> before = runModel(model, inputs);
    const std::vector<Value> after = runModel(std::make_shared<Model>(result.model), inputs);
    for (size_t output = 0; output < before.size(); ++output) {
      const std::span<const float> wanted = before[output].as<float>();
      const std::span<const float> got = after[output].as<float>();
      const float bound = 1e-4F * rangeOf(wanted).amplitude() + 1e-7F;
      for (size_t i = 0; i < wanted.size(); ++i)
        require(std::abs(got[i] - wanted[i]) <= bound, "{} has become {}", wanted[i], got[i]);
    }
  });
  EXPECT_GT(changed, 100);
}

}  // namespace
}  // namespace cs::test

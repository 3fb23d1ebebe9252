#include <gmock/gmock.h>

#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ops/linear/prepared_weights.h"
#include "core/run/generation/generating.h"
#include "tests/core/compute/every_target.h"
#include "tests/support/language_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

Value codesOf(DType dtype, Shape shape) {
  const IntegerRange range = rangeOf(dtype);
  return fromIntegers({dtype, shape},
                      randomNumbers<int64_t>(elementCount(shape), range.lowest, range.highest));
}

TEST(StoredWeights, ByChannelGiveTheBitsOfPackedOnes) {
  onEveryTarget([] {
    const int64_t units = pick(1, 70);
    const int64_t depth = 64 * pick(1, 6);
    const Value codes = codesOf(pickFrom({DType::Int4, DType::Int8}), {units, depth});
    Quantization scales;
    for (const int64_t each : pickEach(units, 1, 9))
      scales.scales.push_back(0.01F * static_cast<float>(each));
    const Value weights({codes.dtype(), codes.shape(), std::make_shared<Quantization>(scales)},
                        codes.bytes());
    const Value x = noise(f32({pick(1, 9), depth}), pick(0, 99));
    const Options options = Options::of(FullyConnectedOptions{
        .fusedActivationFunction = pickFrom({Activation::None, Activation::Relu}),
        .asymmetricQuantizeInputs = pickBool()});
    // Weights that come as an input have no stored form.
    const auto resultWith = [&](bool isConstant) {
      ModelBuilder b;
      const TensorId input = b.input(x.type());
      const TensorId given = b.input(weights.type());
      b.output(b.op(
          Op::FullyConnected,
          {input, isConstant ? b.constant(weights) : given, b.constant(noise(f32({units}), 1))},
          options));
      return runModel(b.build(), {x, weights}, {.threads = isConstant ? 2 : 1})[0];
    };
    require(identical(resultWith(true), resultWith(false)), "the results differ");
  });
}

TEST(StoredWeights, ByBlockAreTheSumsOfTheirProducts) {
  onEveryTarget([] {
    const int64_t units = pick(1, 70);
    const int64_t block = pickFrom<int64_t>({16, 32, 64, 128});
    const int64_t depth = 128 * pick(1, 4);
    const int64_t rows = pick(1, 6);
    const Value codes = codesOf(pickFrom({DType::Int4, DType::Int8}), {units, depth});
    const Value scales =
        cast(noise(f32({units, depth / block}), 3), pickFrom({DType::Float16, DType::Float32}));
    // Whole numbers that span 255 steps come through the rounding of a row as they are.
    std::vector<float> x = randomNumbers<float>(rows * depth, -55, 200);
    for (int64_t row = 0; row < rows; ++row)
      std::tie(x[row * depth], x[row * depth + 1]) = std::pair(-55, 200);
    ModelBuilder b;
    const TensorId input = b.input(f32({rows, depth}));
    const TensorId weights = b.constant(codes);
    const TensorId scalesId = b.constant(scales);
    b.graph().tensors[weights].type.quantization = std::make_shared<Quantization>(
        Quantization{.details = BlockQuantization{.scales = scalesId,
                                                  .blockSize = static_cast<int32_t>(block)}});
    b.output(b.op(Op::FullyConnected, {input, weights}, {}, f32({rows, units})));
    const Value result = runModel(b.build(), {floats({rows, depth}, x)})[0];
    require(identical(result, runModel(b.build(), {floats({rows, depth}, x)}, {.threads = 2})[0]),
            "threads change the result");
    const Numbers levels = numbersOf(codes);
    const Numbers steps = numbersOf(scales);
    for (int64_t at = 0; at < rows * units; ++at) {
      double sum = 0;
      double sizes = 0;
      for (int64_t i = 0, k = at % units * depth; i < depth; ++i, ++k) {
        sum += levels[k] * steps[k / block] * x[at / units * depth + i];
        sizes += std::abs(levels[k] * steps[k / block]) * 200;
      }
      require(std::abs(numberAt(result, at) - sum) <= 1e-6 * sizes, "{} is not {}",
              numberAt(result, at), sum);
    }
  });
}

TEST(StoredWeights, ALookupExpandsItsRowsAlone) {
  Ints levels(3 * 32, 1);
  std::fill_n(levels.begin() + 64, 32, -8);
  const auto scales = std::make_shared<Quantization>(Quantization{.scales = {1, 2, 0.5}});
  ModelBuilder b;
  const TensorId ids = b.input({DType::Int32, {2}});
  const TensorId table = b.constant(fromIntegers({DType::Int4, {3, 32}, scales}, levels));
  b.output(b.op(Op::EmbeddingLookup, {ids, table}, {}, f32({2, 32})));
  Numbers expected(32, -4);
  expected.resize(64, 2);
  EXPECT_EQ(numbersOf(runModel(b.build(), {list({2, 1})})[0]), expected);
  EXPECT_THAT(errorOf([&] { runModel(b.build(), {list({3, 1})}); }), testing::HasSubstr("holds 3"));

  const Value stored = Program(b.build()).initialValue({0, table});
  EXPECT_EQ(stored.source().size(), 48);
  EXPECT_EQ(integersOf(stored), levels);
}

TEST(PreparedWeights, AreSharedAndKeptToTheirBudget) {
  const ModelPtr model = std::make_shared<Model>(decoderModel());
  const GenerationPtr start =
      openPrompt(model, {}, {.tokens = {1, 2, 3}, .steps = 2})->prompt()->start();
  const auto runWith = [&](Program& program) {
    Interpreter interpreter(program);
    for (interpreter.start(start); !interpreter.isFinished();) interpreter.step();
    return interpreter.outputs().back();
  };
  const int64_t before = preparedWeightsBytes();
  Value logits;
  {
    Program first(model);
    Program second(model);
    logits = runWith(first);
    runWith(second);
    constexpr int64_t kLayer = 2 * 64 * 64 + 2 * 32 * 64 + 3 * 128 * 64;
    EXPECT_EQ(preparedWeightsBytes() - before, 4 * (2 * kLayer + int64_t{50} * 64));
  }
  EXPECT_EQ(preparedWeightsBytes(), before);

  const int64_t usual = setPreparedWeightsBudget(before + 40'000);
  Program tight(model);
  EXPECT_TRUE(identical(runWith(tight), logits));
  EXPECT_LE(preparedWeightsBytes() - before, 40'000);
  setPreparedWeightsBudget(usual);
}

}  // namespace
}  // namespace cs::test

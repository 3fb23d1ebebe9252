#include "core/ir/constant.h"

#include <gmock/gmock.h>

#include "core/ir/buffer.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Tensor storing(DType dtype, Shape shape, const std::string& bytes) {
  return {.type = {dtype, std::move(shape)},
          .data = std::make_shared<Buffer>(Bytes::copyOf(bytes))};
}

Numbers decoded(std::vector<Tensor> tensors) {
  return numbersOf(decodeConstant({.tensors = std::move(tensors)}, 0));
}

TEST(Constant, UnpacksNarrowTypes) {
  EXPECT_THAT(decoded({storing(DType::Int4, {3}, "\x8f\x07")}), ElementsAre(-1, -8, 7));
  EXPECT_THAT(decoded({storing(DType::Uint4, {2}, "\x8f")}), ElementsAre(15, 8));
  EXPECT_THAT(decoded({storing(DType::Int2, {4}, "\xe4")}), ElementsAre(0, 1, -2, -1));
  EXPECT_THAT(decoded({storing(DType::Float16, {1}, "\x00\xbe"s)}), ElementsAre(-1.5));
  EXPECT_THAT(decoded({storing(DType::Bfloat16, {1}, "\xc0\x3f")}), ElementsAre(1.5));
  EXPECT_THAT(decoded({storing(DType::Float8E4M3Fn, {2}, "\x7e\xb8")}), ElementsAre(448, -1));
  EXPECT_THAT(decoded({storing(DType::Float8E5M2, {1}, "\x7b")}), ElementsAre(57344));
}

TEST(Constant, UnpacksGgmlBlocks) {
  const std::string two = "\x00\x40"s;
  const auto ends = [](DType dtype, const std::string& block) {
    const Numbers numbers = decoded({storing(dtype, {32}, block)});
    return Numbers{numbers[0], numbers[16]};
  };
  EXPECT_THAT(ends(DType::GgmlQ40, two + std::string(16, '\xf1')), ElementsAre(-14, 14));
  EXPECT_THAT(ends(DType::GgmlQ41, two + two + std::string(16, '\xf1')), ElementsAre(4, 32));
  EXPECT_THAT(ends(DType::GgmlQ80, two + "\xff" + std::string(31, '\3')), ElementsAre(-2, 6));
  EXPECT_THAT(ends(DType::GgmlQ81, two + two + "\xff" + std::string(31, '\3')), ElementsAre(-2, 6));
}

TEST(Constant, AppliesBlockScales) {
  Tensor weights = storing(DType::Int4, {1, 4}, "\x21\x43");
  weights.type.quantization =
      std::make_shared<Quantization>(Quantization{.details = BlockQuantization{1, kNoTensor, 2}});
  EXPECT_THAT(decoded({weights, makeConstant("", floats({1, 2}, {10, 0.5}))}),
              ElementsAre(10, 20, 1.5, 2));
  EXPECT_THAT(errorOf([&] { decoded({weights}); }), HasSubstr("its block scales (tensor 1)"));
}

TEST(Constant, SpreadsSparseBlocks) {
  // Two rows of two blocks of 1 by 2, of which the first row stores its second.
  Sparsity layout{{0, 1, 2}, {1}, {{false, 2}, {true, 0, {{0, 1, 1}, 4}, {{1}, 4}}, {false, 2}}};
  Tensor tensor = storing(DType::Int8, {2, 4}, "\5\6");
  tensor.sparsity = std::make_shared<Sparsity>(layout);
  EXPECT_THAT(decoded({tensor}), ElementsAre(0, 0, 5, 6, 0, 0, 0, 0));
  layout.levels[1].indices.values = {2};
  tensor.sparsity = std::make_shared<Sparsity>(layout);
  EXPECT_THAT(errorOf([&] { decoded({tensor}); }), HasSubstr("level 1 of its sparse indices"));
}

TEST(Constant, ReadsStringsAndRefusesShortData) {
  const std::string text = "\2\0\0\0\x10\0\0\0\x11\0\0\0\x13\0\0\0abc"s;
  const Value value = decodeConstant({.tensors = {storing(DType::String, {2}, text)}}, 0);
  EXPECT_TRUE(identical(value, strings({2}, {"a", "bc"})));
  EXPECT_EQ(makeConstant("", value).data->content().text(), text);
  EXPECT_THAT(errorOf([&] { decoded({storing(DType::String, {2}, text.substr(0, 18))}); }),
              HasSubstr("ends early"));
  EXPECT_EQ(errorOf([] { decoded({storing(DType::Float32, {2}, "abcd")}); }),
            "it has 4 bytes where float32[2] needs 8");
}

TEST(Constant, AnEmptySparseOneTakesNoMemory) {
  Tensor tensor = storing(DType::Int8, {65536, 65536, 0}, "x");
  tensor.sparsity = std::make_shared<Sparsity>(
      Sparsity{.traversalOrder = {0, 1, 2}, .levels = std::vector<Sparsity::Level>(3)});
  EXPECT_EQ(decodeConstant({.tensors = {tensor}}, 0).shape(), tensor.type.shape);
}

}  // namespace
}  // namespace cs::test

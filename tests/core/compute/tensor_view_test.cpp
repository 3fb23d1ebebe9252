#include <gmock/gmock.h>

#include <numeric>

#include "core/base/cancel.h"
#include "core/compute/tensor_picture.h"
#include "core/ir/convert.h"
#include "tests/support/run_model.h"
#include "tests/support/values.h"

namespace cs::test {
namespace {

using enum AxisLayout;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(AxisLayout, ShapesChangeWithinADomain) {
  EXPECT_THAT(permutationBetween(NHWC, NCHW), ElementsAre(0, 3, 1, 2));
  EXPECT_THAT(relaidShape({8, 2, 3, 5}, OHWI, HWIO), ElementsAre(2, 3, 5, 8));
  EXPECT_THAT(relaidShape({1, 2, 3, 10}, OneHWC, HWCM, 2), ElementsAre(2, 3, 5, 2));
  EXPECT_THAT(relaidShape({2, 3, 5, 2}, HWCM, OneHWC), ElementsAre(1, 2, 3, 10));
  EXPECT_EQ(nameOf(roleOf(HWIO, 2)), "input channel");
  EXPECT_THAT(errorOf([] { permutationBetween(NHWC, HWIO); }),
              HasSubstr("HWIO is a filter layout"));
}

TEST(TensorView, ACopyIsInTheShownLayout) {
  const TensorView view(ramp({1, 1, 3, 2}), {NHWC}, NCHW);
  EXPECT_THAT(view.copy(true).shape(), ElementsAre(1, 2, 1, 3));
  EXPECT_THAT(numbersOf(view.copy(true)), ElementsAre(0, 2, 4, 1, 3, 5));
  EXPECT_THAT(view.indexOf(3), ElementsAre(0, 1, 0, 1));
  EXPECT_FALSE(TensorView(ramp({2, 3}), {NHWC}).layout());
}

TEST(Statistics, CountWhatIsNotFiniteApart) {
  const TensorStatistics all = statisticsOf(floats({3, 2}, {1, NAN, 0, 6, 5, -INFINITY}), {2, 1});
  EXPECT_EQ(std::tuple(all.whole.count, all.whole.nans, all.whole.infinities, all.whole.zeros),
            std::tuple(6, 1, 1, 1));
  EXPECT_EQ(std::tuple(all.whole.min, all.whole.minAt, all.whole.max, all.whole.maxAt),
            std::tuple(0, 2, 6, 3));
  EXPECT_DOUBLE_EQ(all.whole.mean, 3);
  EXPECT_DOUBLE_EQ(all.whole.deviation, std::sqrt(26.0 / 4));
  EXPECT_EQ(std::pair(all.channels[0].mean, all.channels[1].mean), std::pair(2.0, 6.0));
  EXPECT_THAT(all.nanPositions, ElementsAre(1));
  EXPECT_THAT(all.infinityPositions, ElementsAre(5));
}

TEST(Statistics, ChannelsAlongAnyAxisEqualAPlainLoop) {
  const Shape shape{3, 700, 5};
  const auto scales = std::make_shared<Quantization>(
      Quantization{.scales = {1, 2, 3, 4, 5}, .zeroPoints = {0, 1, 2, 3, 4}, .axis = 2});
  const Value value = noise({DType::Int8, shape, scales}, 1);
  for (int axis = 0; axis < 3; ++axis) {
    Numbers sums(shape[axis]);
    for (int64_t i = 0; i < value.count(); ++i) sums[unravel(i, shape)[axis]] += realAt(value, i);
    const TensorStatistics all = statisticsOf(value, {shape[axis], stridesOf(shape)[axis]});
    for (int64_t c = 0; c < shape[axis]; ++c) {
      EXPECT_NEAR(all.channels[c].mean * static_cast<double>(all.channels[c].count), sums[c], 1e-6);
    }
    EXPECT_NEAR(all.whole.mean * 10500, std::accumulate(sums.begin(), sums.end(), 0.0), 1e-6);
  }
}

TEST(Statistics, AnEndThatStandsForZeroIsNotSaturated) {
  const Ints stored{-128, -128, 0, 127};
  EXPECT_EQ(
      statisticsOf(fromIntegers(quantized(DType::Int8, {4}, 1, -128), stored)).whole.saturated, 1);
  EXPECT_EQ(statisticsOf(fromIntegers(quantized(DType::Int8, {4}, 1, 0), stored)).whole.saturated,
            3);
}

TEST(Statistics, CanBeCancelled) {
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(statisticsOf(ramp({4}), {}, stop.get_token()), Cancelled);
}

TEST(Histogram, BinsHoldWholeLevels) {
  const Value value = ints({3, 2}, {0, 1, 1, 4, 3, 5});
  const Statistics range = statisticsOf(value).whole;
  EXPECT_THAT(histogramOf(value, range, 100).counts, ElementsAre(1, 2, 0, 1, 1, 1));
  EXPECT_THAT(histogramOf(value, range, 4).counts, ElementsAre(3, 1, 2));
  EXPECT_THAT(histogramOf(value, range, 4, {2, 1}, 1).counts, ElementsAre(1, 0, 2));
  const Value constant = floats({3}, {1e30F, NAN, 1e30F});
  EXPECT_THAT(histogramOf(constant, statisticsOf(constant).whole, 4).counts, ElementsAre(2));
}

TEST(Top, PassesOverNanAndKeepsTheEarliestOfEquals) {
  const Value value = floats({6}, {NAN, 2, 7, 2, INFINITY, 2});
  EXPECT_THAT(topPositions(value, 4), ElementsAre(4, 2, 1, 3));
  EXPECT_EQ(topPositions(value, 9).size(), 5);
}

TEST(Picture, AMosaicHoldsEachElementOnce) {
  const std::vector<TensorView> views{TensorView(ramp({1, 4, 5, 7}), {NHWC}),
                                      TensorView(ramp({1, 4, 5, 7}), {NHWC}, NCHW),
                                      TensorView(ramp({5, 3, 3, 2}), {OHWI}, HWIO),
                                      TensorView(ramp({1, 3, 3, 4}), {OneHWC, 2}, HWCM),
                                      TensorView(ramp({3, 7}), {HW}, WH),
                                      TensorView(ramp({23})),
                                      TensorView(ramp({}))};
  for (const TensorView& view : views) {
    const PictureLayout layout(view, {Slice(view.rank(), kWholeAxis)});
    int64_t filled = 0;
    for (int64_t at = 0; at < layout.width() * layout.height(); ++at) {
      const int64_t position = layout.positionAt({at % layout.width(), at / layout.width()});
      if (position < 0) continue;
      ++filled;
      EXPECT_EQ(layout.cellOf(position)->y * layout.width() + layout.cellOf(position)->x, at);
    }
    EXPECT_EQ(filled, view.value().count());
  }
}

std::vector<Pixel> drawn(const TensorView& view, const TensorDisplay& display, int width,
                         int height) {
  std::vector<Pixel> pixels(width * height);
  drawPicture(view, display, width, pixels);
  return pixels;
}

TEST(Picture, ShadesAndMarks) {
  const TensorView view(floats({2, 3}, {0, 1, NAN, -1, 2, INFINITY}));
  TensorDisplay display{Arrangement::suggestedFor(view), {0, 1, true}};
  constexpr Pixel kBlack = 0xFF000000;
  constexpr Pixel kWhite = 0xFFFFFFFF;
  EXPECT_THAT(drawn(view, display, 4, 2),
              ElementsAre(kBlack, kWhite, marks::kNan, 0, kBlack, kWhite, marks::kInfinity, 0));
  display.shading.marksClipped = true;
  display.viewport = {.zoom = 2, .top = 1};
  EXPECT_THAT(drawn(view, display, 3, 1),
              ElementsAre(marks::kClippedLow, marks::kClippedLow, marks::kClippedHigh));
}

TEST(Picture, ThreeChannelsAreColours) {
  const TensorView view(ramp({1, 2, 2, 3}), {NHWC}, NCHW);
  EXPECT_THAT(drawn(view, {Arrangement::suggestedFor(view), {0, 256}}, 2, 2),
              ElementsAre(0xFF000102, 0xFF030405, 0xFF060708, 0xFF090A0B));
}

TEST(Picture, OneNanSurvivesZoomingOut) {
  Value value = Value::zeros(f32({100, 100}));
  value.writable<float>()[4141] = NAN;
  const TensorView view(value);
  TensorDisplay display{Arrangement::suggestedFor(view), {}, {.zoom = 0.1}};
  EXPECT_NE(drawn(view, display, 10, 10)[44], marks::kNan);
  display.spots = statisticsOf(value).nanPositions;
  EXPECT_EQ(drawn(view, display, 10, 10)[44], marks::kNan);
}

}  // namespace
}  // namespace cs::test

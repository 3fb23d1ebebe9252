// The vector loops that sum, against plain loops. Small whole numbers are exact in every lane.

#include "core/compute/products.h"

#include <cmath>
#include <numeric>

#include "core/compute/channel_products.h"
#include "core/compute/folds.h"
#include "core/compute/interpolation.h"
#include "core/compute/row_products.h"
#include "core/compute/transposition.h"
#include "tests/core/compute/every_target.h"

namespace cs::test {
namespace {

template <class T>
std::vector<T> pickLanes(int64_t count) {
  return std::is_signed_v<T> ? randomNumbers<T>(count, -128, 127) : randomNumbers<T>(count, 0, 255);
}

template <class T, class Weight, class Sum, bool IsByChannel>
void checkProducts() {
  if (sizeof(Weight) == 1 && !multipliesBytes()) return;
  const int64_t depth = IsByChannel ? 1 : pick(1, 21);
  const int64_t columns = pick(1, 140);
  const Ints rows = pickEach(pickBool() ? pick(1, 15) : pick(1, 2), 0, 20);
  std::vector<Tap> taps(pick(0, IsByChannel ? 25 : 3));
  for (Tap& tap : taps) tap = {pick(0, 20), pick(0, 2)};
  auto data = pickLanes<T>(40 + (IsByChannel ? columns : depth + kPatchOverrun));
  auto weights = pickLanes<Weight>(columns * 3 * depth);
  const auto biases = pickLanes<float>(columns);
  const WeightLayout layout =
      IsByChannel || pickBool()
          ? WeightLayout{columns, 1, {0, columns, 2 * columns}, depth, 3 * columns}
          : WeightLayout{columns, 3 * depth, {0, depth, 2 * depth}, depth, 1};

  // A column more than is written shows a store that goes too far.
  Ints places;
  for (size_t r = 0; r < rows.size(); ++r) places.push_back(r * (columns + 1));
  std::vector<Sum> sums(rows.size() * (columns + 1), 7);
  const Patches patches{dtypeOf<T>(), bytesOf(data), rows, taps};
  const auto from = [&](int64_t c) {
    return Destination{bytesOf(sums) + c * sizeof(Sum), places.data(), &biases[c], {-5000, 9000}};
  };
  Lookahead none;
  if (IsByChannel) {
    multiplyByChannel(patches, bytesOf(weights), columns, columns, from(0), none);
  } else {
    const PackedWeights packed(Value::of({std::ssize(weights)}, weights), layout);
    const int64_t width = pickFrom({1, 4, 100}) * packed.panelWidth();
    for (int64_t c = 0; c < columns; c += width)
      multiply(patches, packed, c, std::min(width, columns - c), from(c), none);
  }
  for (size_t r = 0; r < rows.size(); ++r) {
    for (int64_t c = 0; c < columns; ++c) {
      Sum sum = 0;
      for (const auto [offset, index] : taps) {
        for (int64_t k = 0; k < depth; ++k) {
          sum +=
              (data[rows[r] + offset + (IsByChannel ? c : k)] + (sizeof(Weight) == 1 ? 128 : 0)) *
              weights[c * layout.columnStride + layout.taps[index] + k * layout.depthStride];
        }
      }
      if (std::is_same_v<T, float>) sum = std::clamp<Sum>(sum + biases[c], -5000, 9000);
      require(sums[places[r] + c] == sum, "row {}, column {} differs", r, c);
    }
    require(sums[places[r] + columns] == 7, "row {} is overrun", r);
  }
}

TEST(Products, OfOneRowWithWeightsAsStored) {
  onEveryTarget([] {
    const int64_t depth = kShortestRow + pick(0, 70);
    const int64_t stride = depth + pick(0, 3);
    std::vector<int32_t> sums(pick(1, 20));
    const auto row = randomNumbers<int16_t>(depth, -255, 255);
    const auto weights = pickLanes<int8_t>((std::ssize(sums) - 1) * stride + depth);
    multiplyRow(row, weights.data(), stride, sums);
    for (int64_t c = 0; c < std::ssize(sums); ++c) {
      require(sums[c] == std::inner_product(row.begin(), row.end(), &weights[c * stride], 0),
              "column {} differs", c);
    }
  });
}

TEST(Products, OfMatrices) {
  onEveryTarget(checkProducts<float, float, float, false>);
  onEveryTarget(checkProducts<double, double, double, false>);
  onEveryTarget(checkProducts<int16_t, int16_t, int32_t, false>);
  onEveryTarget(checkProducts<int8_t, int8_t, int32_t, false>);
}

TEST(Products, ByChannel) {
  onEveryTarget(checkProducts<float, float, float, true>);
  onEveryTarget(checkProducts<double, double, double, true>);
  onEveryTarget(checkProducts<int8_t, int16_t, int32_t, true>);
  onEveryTarget(checkProducts<uint8_t, int16_t, int32_t, true>);
}

template <class T, class Sum>
void checkFolds() {
  const int64_t length = pick(1, 140);
  const Ints offsets = pickEach(pick(1, 9), 0, 30);
  auto data = pickLanes<T>(30 + length);
  const Runs runs{dtypeOf<T>(), bytesOf(data), offsets, length};
  std::vector<Sum> sums(length), all(1);
  std::vector<T> largest(length);
  sumByColumn(runs, bytesOf(sums));
  sumOfAll(runs, bytesOf(all));
  largestByColumn(runs, {3, 120}, bytesOf(largest));
  Sum total = 0;
  for (int64_t c = 0; c < length; ++c) {
    Sum sum = 0;
    T most = 3;
    for (const int64_t offset : offsets) {
      sum += data[offset + c];
      most = std::max(most, data[offset + c]);
    }
    require(sums[c] == sum && largest[c] == std::min<T>(most, 120), "column {} differs", c);
    total += sum;
  }
  require(all[0] == total, "the total differs");
}

TEST(Folds, SumAndFindTheLargest) {
  onEveryTarget(checkFolds<float, float>);
  onEveryTarget(checkFolds<int8_t, int32_t>);
  onEveryTarget(checkFolds<uint8_t, int32_t>);
  onEveryTarget(checkFolds<int16_t, int32_t>);
}

template <class T>
void checkInterpolation() {
  constexpr double kOne = std::is_signed_v<T> && std::is_integral_v<T> ? kWholeWeight : 1;
  const auto pickNeighbours = [] {
    const double share = double(pick(0, 8)) / 8;
    return Neighbours{pick(0, 2), pick(0, 2), float(kOne * (1 - share)), float(kOne * share)};
  };
  const int64_t depth = pick(1, 40);
  auto image = pickLanes<T>(3 * 3 * depth);
  const Neighbours y = pickNeighbours();
  const Neighbours columns[] = {pickNeighbours(), pickNeighbours()};
  std::vector<T> results(2 * depth);
  interpolateLine({dtypeOf<T>(), bytesOf(image), 3, depth}, y, columns, bytesOf(results));
  for (int64_t i = 0; i < 2 * depth; ++i) {
    const Neighbours& x = columns[i / depth];
    const auto onLine = [&](int64_t line) {
      const T* pixels = &image[line * 3 * depth + i % depth];
      return (pixels[x.low * depth] * x.lowWeight + pixels[x.high * depth] * x.highWeight) / kOne;
    };
    const double exact = (onLine(y.low) * y.lowWeight + onLine(y.high) * y.highWeight) / kOne;
    require(results[i] == (std::is_integral_v<T> ? std::round(exact) : exact), "element {} differs",
            i);
  }
}

TEST(Interpolation, WeighsFourPixels) {
  onEveryTarget(checkInterpolation<float>);
  onEveryTarget(checkInterpolation<uint8_t>);
  onEveryTarget(checkInterpolation<int8_t>);
  onEveryTarget(checkInterpolation<int16_t>);
}

TEST(Transposition, MovesEveryWord) {
  onEveryTarget([] {
    const int64_t rows = pick(1, 40);
    const int64_t columns = pick(1, 40);
    auto source = randomNumbers<int32_t>(rows * columns, INT32_MIN, INT32_MAX);
    std::vector<int32_t> target(source.size());
    transposeWords(bytesOf(source), 4 * columns, rows, columns, bytesOf(target), 4 * rows);
    for (int64_t i = 0; i < rows * columns; ++i)
      require(target[i % columns * rows + i / columns] == source[i], "word {} differs", i);
  });
}

}  // namespace
}  // namespace cs::test

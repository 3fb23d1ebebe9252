// The vector loops of every instruction set that this processor has, against plain loops.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>

#include "core/base/error.h"
#include "core/compute/fixed_activations.h"
#include "core/compute/products.h"
#include "core/compute/quantized_vectors.h"
#include "tests/core/property.h"

namespace cs::test {
namespace {

void onEveryTarget(void (*property)()) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    forAll(40, [&] { property(); });
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// Small whole numbers, whose sums are exact in every kind of lane.
template <class T>
std::vector<T> pickLanes(int64_t count) {
  std::vector<T> lanes(count);
  int64_t state = pick(1, 1000);
  for (T& lane : lanes) lane = static_cast<T>((state = state * 48271 % INT32_MAX) % 201 - 100);
  return lanes;
}

template <class T>
void checkProducts() {
  constexpr int64_t kStride = 3 * kColumnAlignment;
  const int64_t depth = pick(1, 9);
  const int64_t columns = pick(1, 70);
  const Ints rows = pickEach(pick(1, 15), 0, 20);
  const Ints taps = pickEach(pick(1, 3), 0, 20);
  const int64_t tapCount = std::ssize(taps);
  const std::vector<T> data = pickLanes<T>(40 + std::max(depth, columns));
  const std::vector<T> weights = pickLanes<T>(columns * tapCount * depth);
  WeightLayout layout{.columns = columns, .columnStride = tapCount * depth, .depth = depth};
  for (int64_t t = 0; t < tapCount; ++t) layout.taps.push_back(t * depth);

  const Patches<T> patches{data.data(), rows, taps};
  std::vector<SumOf<T>> dense(rows.size() * kStride);
  std::vector<SumOf<T>> byChannel = dense;
  multiply(patches, PackedWeights<T>(weights.data(), layout), 0, columns, dense.data(), kStride);
  multiplyByChannel(patches, weights.data(), columns, columns, byChannel.data(), kStride);
  for (size_t r = 0; r < rows.size(); ++r) {
    for (int64_t c = 0; c < columns; ++c) {
      SumOf<T> denseSum = 0;
      SumOf<T> channelSum = 0;
      for (int64_t t = 0; t < tapCount; ++t) {
        const T* tap = &data[rows[r] + taps[t]];
        for (int64_t k = 0; k < depth; ++k)
          denseSum += tap[k] * weights[(c * tapCount + t) * depth + k];
        channelSum += tap[c] * weights[t * columns + c];
      }
      require(dense[r * kStride + c] == denseSum && byChannel[r * kStride + c] == channelSum,
              "row {}, column {} differs", r, c);
    }
  }
}

TEST(VectorCode, Multiplies) {
  onEveryTarget(checkProducts<float>);
  onEveryTarget(checkProducts<int16_t>);
  onEveryTarget(checkProducts<double>);
}

/// The product rounds ties up, and the shift away from zero. A long double holds both exactly.
int32_t rescaledByDefinition(int64_t x, int32_t mantissa, int32_t exponent) {
  const long double product =
      std::ldexp(static_cast<long double>(x * mantissa), std::max(exponent, 0) - 31);
  return static_cast<int32_t>(
      std::round(std::ldexp(std::floor(product + 0.5L), std::min(exponent, 0))));
}

TEST(VectorCode, Rescales) {
  onEveryTarget([] {
    const int64_t count = pick(1, 40);
    const auto pickAll = [&](int64_t lowest, int64_t highest) {
      const Ints numbers = pickEach(count, lowest, highest);
      return std::vector<int32_t>(numbers.begin(), numbers.end());
    };
    // Small values and a mantissa of a half make ties common.
    const int64_t reach = pickFrom({20, 1 << 24});
    const std::vector<int32_t> values = pickAll(-reach, reach);
    const std::vector<int32_t> biases = pickAll(-reach, reach);
    const std::vector<int32_t> mantissas = pickAll(1 << 30, pickFrom({1 << 30, INT32_MAX}));
    const std::vector<int32_t> exponents = pickAll(pickFrom({-3, -31}), 4);
    std::vector<int32_t> alike = values;
    std::vector<int32_t> each = values;
    rescale(alike, Multiplier{mantissas[0], exponents[0]});
    rescale(each, ChannelRescaling{biases.data(), mantissas.data(), exponents.data()});
    for (int64_t i = 0; i < count; ++i) {
      require(
          alike[i] == rescaledByDefinition(values[i], mantissas[0], exponents[0]) &&
              each[i] == rescaledByDefinition(values[i] + biases[i], mantissas[i], exponents[i]),
          "element {} differs", i);
    }
  });
}

template <class Stored>
void checkWidenAndNarrow() {
  const std::vector<Stored> stored = pickLanes<Stored>(pick(1, 70));
  const auto zeroPoint = static_cast<int32_t>(pick(0, 20));
  const auto* bytes = reinterpret_cast<const std::byte*>(stored.data());
  std::vector<int32_t> wide(stored.size());
  std::vector<int16_t> half(stored.size());
  std::vector<Stored> back(stored.size());
  widen(bytes, dtypeOf<Stored>(), zeroPoint, wide);
  widen(bytes, dtypeOf<Stored>(), zeroPoint, half);
  narrow(wide, {dtypeOf<Stored>(), zeroPoint + 1, 5, 90},
         reinterpret_cast<std::byte*>(back.data()));
  for (size_t i = 0; i < stored.size(); ++i) {
    require(wide[i] == stored[i] - zeroPoint && (sizeof(Stored) > 1 || half[i] == wide[i]) &&
                back[i] == std::clamp(stored[i] + 1, 5, 90),
            "element {} differs", i);
  }
}

TEST(VectorCode, WidensAndNarrows) {
  onEveryTarget(checkWidenAndNarrow<int8_t>);
  onEveryTarget(checkWidenAndNarrow<uint8_t>);
  onEveryTarget(checkWidenAndNarrow<int16_t>);
  onEveryTarget(checkWidenAndNarrow<int32_t>);
}

TEST(FixedPoint, ActivationsStayNearTheRealFunctions) {
  const Int16Sigmoid logistic(0.0003F, false);
  const Int16Sigmoid tanh(0.0003F, true);
  const auto sine =
      InterpolatedTable::sample<double>({0.0001, 0, 0x1p-15}, [](double x) { return std::sin(x); });
  for (int16_t x = -32000; x < 32000; x += 97) {
    ASSERT_NEAR(logistic(x), 32768 / (1 + std::exp(-0.0003 * x)), 2) << x;
    ASSERT_NEAR(tanh(x), 32768 * std::tanh(0.0003 * x), 4) << x;
    // The samples span 65,535 input steps and are read as 65,536: up to one step, of 3.3 here.
    ASSERT_NEAR(sine(x), 32768 * std::sin(0.0001 * x), 5) << x;
  }
}

}  // namespace
}  // namespace cs::test

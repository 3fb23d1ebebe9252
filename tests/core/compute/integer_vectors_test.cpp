// The quantized vector loops against plain loops.

#include <bitset>
#include <cmath>

#include "core/compute/byte_sums.h"
#include "core/compute/fixed_activations.h"
#include "core/compute/integer_sums.h"
#include "core/compute/used_levels.h"
#include "tests/core/compute/every_target.h"

namespace cs::test {
namespace {

/// The product rounds ties up, and the shift away from zero. A long double holds both exactly.
int32_t rescaledByDefinition(int64_t x, int32_t mantissa, int32_t exponent) {
  const long double product =
      std::ldexp(static_cast<long double>(x * mantissa), std::max(exponent, 0) - 31);
  return static_cast<int32_t>(
      std::round(std::ldexp(std::floor(product + 0.5L), std::min(exponent, 0))));
}

int32_t rescaledByDefinition(int64_t x, Multiplier multiplier) {
  return rescaledByDefinition(x, multiplier.mantissa, multiplier.exponent);
}

/// A mantissa of a half makes ties common.
std::vector<int32_t> pickMantissas(int64_t count) {
  return randomNumbers<int32_t>(count, 1 << 30, pickFrom({1 << 30, (1 << 30) + 99, INT32_MAX}));
}

template <class Stored>
Narrowing pickNarrowing() {
  const int32_t lowest = std::numeric_limits<Stored>::min();
  const auto zeroPoint = static_cast<int32_t>(lowest + pick(0, 255));
  return {dtypeOf<Stored>(), zeroPoint, pickFrom({lowest, zeroPoint}),
          std::numeric_limits<Stored>::max()};
}

int32_t stored(int64_t steps, const Narrowing& narrowing) {
  return std::clamp<int64_t>(steps + narrowing.zeroPoint, narrowing.lowest, narrowing.highest);
}

TEST(IntegerVectors, RescaleSumsAndProducts) {
  onEveryTarget([] {
    const int64_t count = pick(1, 70);
    const int64_t reach = pickFrom({20, 1 << 14});
    const auto a = randomNumbers<int32_t>(count, -reach, reach);
    const auto b = randomNumbers<int32_t>(count, -reach, reach);
    const Multiplier first{pickMantissas(1)[0], int32_t(pick(pickFrom({-3, -31}), 4))};
    const Multiplier second{pickMantissas(1)[0], int32_t(pick(-9, 0))};
    std::vector<int32_t> twice = a, once = a, difference = a, product = a;
    rescale(twice, first);
    rescaleInFloat(once, 0.25F);
    addAtCommonScale(difference, b.data(), {7, first, second}, true);
    multiplyElements(product, b.data());
    for (int64_t i = 0; i < count; ++i) {
      require(twice[i] == rescaledByDefinition(a[i], first) && once[i] == std::lrint(a[i] / 4.0) &&
                  difference[i] == rescaledByDefinition(a[i] * 128, first) -
                                       rescaledByDefinition(b[i] * 128, second) &&
                  product[i] == a[i] * b[i],
              "element {} differs", i);
    }
  });
}

TEST(IntegerVectors, CountTheLevelsInUse) {
  onEveryTarget([] {
    const Channels channels{pickFrom<int64_t>({1, 3, 70, 200}), pickFrom<int64_t>({1, 1, 5})};
    UsedLevels used;
    std::vector<std::bitset<256>> byChannel(channels.count);
    std::bitset<256> all;
    for (int record = 0; record < 2; ++record) {
      const int64_t count = channels.count * channels.stride * pick(1, 16'000 / channels.count);
      const int64_t lowest = pick(0, 255);
      const auto levels = randomNumbers<uint8_t>(count, lowest, pick(lowest, 255));
      used.add(Value::of<uint8_t>({count}, levels), channels);
      for (int64_t i = 0; i < count; ++i) {
        byChannel[i / channels.stride % channels.count].set(levels[i]);
        all.set(levels[i]);
      }
    }
    require(used.count() == static_cast<int64_t>(all.count()), "the whole differs");
    for (int64_t i = 0; i < channels.count && channels.count > 1; ++i)
      require(used.countIn(i) == static_cast<int64_t>(byChannel[i].count()), "channel {} differs",
              i);
  });
}

template <class Stored>
void checkRequantization() {
  const int64_t columns = pick(1, 70);
  const Ints rows{2 * columns, 0, columns};
  const int64_t shift = pick(-2, 31);
  const auto mantissas = pickMantissas(columns);
  const auto exponents = randomNumbers<int32_t>(columns, -shift, -shift + pick(0, 1));
  const auto biases = randomNumbers<int32_t>(columns, -99, 99);
  const auto weightSums = randomNumbers<int32_t>(columns, -99, 99);
  const std::vector<float> factors(columns, 0x1p-3F);
  const bool roundsOnce = pick(0, 4) == 4;
  // True sums that lie next to a half step, where an estimate would go wrong.
  auto values = randomNumbers<int32_t>(3 * columns, -300, 300);
  const auto nudges = randomNumbers<int32_t>(3 * columns, -2, 2);
  for (int64_t i = 0; i < 3 * columns; ++i) {
    const int64_t c = i % columns;
    const double half = (values[i] + 0.5) / std::ldexp(mantissas[c], exponents[c] - 31);
    values[i] = int32_t(std::clamp(half, -2e9, 2e9)) + nudges[i] - biases[c] + 3 * weightSums[c];
  }
  const Narrowing narrowing = pickNarrowing<Stored>();
  std::vector<Stored> results(3 * columns);
  requantize(
      {values.data(), columns, columns, weightSums.data(), bytesOf(results), rows},
      {3, biases.data(), mantissas.data(), exponents.data(), roundsOnce ? factors.data() : nullptr},
      narrowing);
  for (int64_t i = 0; i < 3 * columns; ++i) {
    const int64_t c = i % columns;
    const int64_t sum = values[i] + biases[c] - 3 * weightSums[c];
    const int64_t steps = roundsOnce ? std::lrint(float(sum) / 8)
                                     : rescaledByDefinition(sum, mantissas[c], exponents[c]);
    require(results[rows[i / columns] + c] == stored(steps, narrowing), "element {} differs", i);
  }
}

TEST(IntegerVectors, Requantize) {
  onEveryTarget(checkRequantization<int8_t>);
  onEveryTarget(checkRequantization<uint8_t>);
  onEveryTarget(checkRequantization<int16_t>);
}

TEST(IntegerVectors, DequantizeSums) {
  onEveryTarget([] {
    const int64_t columns = pick(1, 70);
    const Ints rows{columns, 0};
    const auto values = randomNumbers<int32_t>(2 * columns, -999, 999);
    const auto weightSums = randomNumbers<int32_t>(columns, -99, 99);
    const auto scales = randomNumbers<float>(columns, 1, 9);
    const auto biases = randomNumbers<float>(columns, -9, 9);
    const Encoding inputs[] = {{0.5F, 3}, {2, -7}};
    std::vector<float> results(2 * columns);
    dequantize({values.data(), columns, columns, weightSums.data(), bytesOf(results), rows},
               {inputs, scales.data(), biases.data(), {.lowest = -100}});
    for (int64_t i = 0; i < 2 * columns; ++i) {
      const auto [r, c] = std::div(i, columns);
      const float real = float(values[i] - inputs[r].zeroPoint * weightSums[c]) * inputs[r].scale;
      require(results[rows[r] + c] == std::max(real * scales[c] + biases[c], -100.0F),
              "element {} differs", i);
    }
  });
}

template <class Stored>
void checkByteSums() {
  const int64_t count = pick(1, 3000);
  const int64_t lowest = std::numeric_limits<Stored>::min();
  auto a = randomNumbers<Stored>(count, lowest, lowest + 255);
  auto b = randomNumbers<Stored>(count, lowest, lowest + 255);
  const auto zeroPoints = randomNumbers<int32_t>(2, lowest, lowest + 255);
  const Multiplier fine{pickMantissas(1)[0], int32_t(pick(-6, -1))};
  const Multiplier toOutput{pickMantissas(1)[0], int32_t(pick(-22, -10))};
  const ByteSum sum{zeroPoints[0], zeroPoints[1], {20, {1 << 30, 0}, fine},
                    pickBool(),    toOutput,      pickNarrowing<Stored>()};
  std::vector<Stored> results(count);
  addBytes(sum, bytesOf(a), bytesOf(b), count, bytesOf(results));
  for (int64_t i = 0; i < count; ++i) {
    const int64_t x = (a[i] - zeroPoints[0]) * (1 << 19);
    const int64_t y = rescaledByDefinition((b[i] - zeroPoints[1]) * (1 << 20), fine);
    const int64_t steps = rescaledByDefinition(sum.subtracts ? x - y : x + y, toOutput);
    require(results[i] == stored(steps, sum.narrowing), "element {} differs", i);
  }
}

TEST(IntegerVectors, AddBytes) {
  onEveryTarget(checkByteSums<int8_t>);
  onEveryTarget(checkByteSums<uint8_t>);
}

TEST(IntegerVectors, QuantizeAndDequantize) {
  onEveryTarget([] {
    // Quarters of a step, and so ties.
    auto reals = randomNumbers<float>(pick(1, 70), -600, 600);
    reals.insert(reals.end(), {0x1.fffffep0F, INFINITY, -1e30F, NAN});
    const Narrowing narrowing = pickNarrowing<int8_t>();
    std::vector<int8_t> steps(reals.size());
    std::vector<float> back(reals.size());
    quantize(reals, 4, narrowing, bytesOf(steps));
    dequantize(bytesOf(steps), DType::Int8, {4, narrowing.zeroPoint}, back);
    for (size_t i = 0; i < reals.size(); ++i) {
      const int64_t want = std::isnan(reals[i])
                               ? -narrowing.zeroPoint
                               : std::lround(std::clamp(reals[i] / 4, -1e3F, 1e3F));
      require(steps[i] == stored(want, narrowing) &&
                  back[i] == float(4 * (steps[i] - narrowing.zeroPoint)),
              "element {} differs", i);
    }
  });
}

TEST(IntegerVectors, QuantizeByOwnRange) {
  onEveryTarget([] {
    auto reals = randomNumbers<float>(pick(1, 70), -200, 508);
    const bool isAsymmetric = pickBool();
    reals.insert(reals.end(), {508, isAsymmetric ? -512.0F : 0});
    std::vector<int8_t> steps(reals.size());
    const Encoding encoding = quantizeByOwnRange(reals, isAsymmetric, bytesOf(steps));
    require(encoding.scale == 4 && encoding.zeroPoint == 0, "the encoding differs");
    for (size_t i = 0; i < reals.size(); ++i)
      require(steps[i] == std::lround(reals[i] / 4), "element {} differs", i);
    reals[0] = pickFrom({NAN, -INFINITY});
    require(std::isnan(quantizeByOwnRange(reals, isAsymmetric, bytesOf(steps)).scale), "no NaN");
  });
}

template <class Stored>
void checkWidenAndNarrow() {
  const std::vector<Stored> stored =
      randomNumbers<Stored>(pick(1, 140), std::is_signed_v<Stored> ? -100 : 0, 127);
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

TEST(IntegerVectors, WidensAndNarrows) {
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

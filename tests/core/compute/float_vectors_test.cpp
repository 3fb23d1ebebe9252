// The elementwise vector loops against plain loops, and against <cmath> in double.

#include "core/compute/float_vectors.h"

#include <cmath>
#include <numbers>

#include "tests/core/compute/every_target.h"

namespace cs::test {
namespace {

/// Up to `reach` in size, and then the numbers that vector code tends to get wrong.
std::vector<float> pickReals(int64_t count, float reach) {
  auto reals = randomNumbers<float>(count, -100'000, 100'000);
  for (float& x : reals) x *= reach / 100'000;
  reals.insert(reals.end(), {0, -0.0F, 1e-40F, 89, -103, 3e38F, -3e38F, INFINITY, -INFINITY, NAN});
  return reals;
}

bool isNear(float got, double exact, double ulps) {
  const auto want = static_cast<float>(exact);
  if (!std::isfinite(want)) return std::isnan(want) ? std::isnan(got) : got == want;
  return std::abs(got - want) <= ulps * (std::abs(want) * 0x1p-23 + 0x1p-149);
}

TEST(FloatVectors, Combine) {
  onEveryTarget([] {
    using Case = std::pair<Binary, float (*)(float, float)>;
    const Case cases[] = {
        {Binary::Add, [](float a, float b) { return a + b; }},
        {Binary::Subtract, [](float a, float b) { return a - b; }},
        {Binary::Multiply, [](float a, float b) { return a * b; }},
        {Binary::Divide, [](float a, float b) { return a / b; }},
        {Binary::SquaredDifference, [](float a, float b) { return (a - b) * (a - b); }},
        {Binary::Maximum, [](float a, float b) { return a > b ? a : b; }},
        {Binary::Minimum, [](float a, float b) { return a < b ? a : b; }},
        {Binary::Prelu, [](float a, float b) { return a >= 0 ? a : a * b; }}};
    const std::vector<float> reals = pickReals(pick(1, 60), 9);
    const int64_t length = std::ssize(reals) - 4;
    const OperandRows a{&reals[pick(0, 2)], pick(0, 2), pickBool()};
    const OperandRows b{&reals[pick(0, 2)], pick(0, 2), pickBool()};
    const Clamp clamp = pickFrom<Clamp>({{}, {0, 6}});
    std::vector<float> results(2 * length);
    for (const auto& [operation, plain] : cases) {
      combine(operation, a, b, 2, length, clamp, results.data());
      for (int64_t i = 0; i < 2 * length; ++i) {
        const auto at = [&](const OperandRows& x) {
          return x.data[i / length * x.rowStep + (x.moves ? i % length : 0)];
        };
        require(isNear(results[i], clamp(plain(at(a), at(b))), 0), "element {} differs", i);
      }
    }
  });
}

TEST(FloatVectors, StayNearTheRealFunctions) {
  onEveryTarget([] {
    using Case = std::pair<Unary, double (*)(double)>;
    const Case cases[] = {
        {Unary::Identity, [](double x) { return x; }},
        {Unary::Sqrt, [](double x) { return std::sqrt(x); }},
        {Unary::Rsqrt, [](double x) { return 1 / std::sqrt(x); }},
        {Unary::Exp, [](double x) { return std::exp(x); }},
        {Unary::Logistic, [](double x) { return 1.0 / (1 + std::exp(float(-x))); }},
        {Unary::Tanh, [](double x) { return std::tanh(x); }},
        {Unary::Elu, [](double x) { return x < 0 ? std::expm1(x) : x; }},
        {Unary::Gelu, [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }},
        {Unary::TanhGelu,
         [](double x) {
           const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
           return x / 2 * (1 + std::tanh(inner));
         }},
        {Unary::HardSwish, [](double x) { return float(x * std::clamp(x + 3, 0.0, 6.0)) / 6.0; }}};
    for (const auto& [function, exact] : cases) {
      const bool isGelu = function == Unary::Gelu || function == Unary::TanhGelu;
      const std::vector<float> reals =
          pickReals(pick(1, 70), pickFrom({1e-3, 2.0, isGelu ? 5.0 : 80.0}));
      std::vector<float> results(reals.size());
      apply(function, reals, {}, results.data());
      for (size_t i = 0; i < reals.size(); ++i) {
        // GELU's left tail is e^-x² or so, which magnifies the rounding of its argument.
        const double ulps = isGelu && reals[i] < 0 ? 4 + 2 * std::pow(reals[i], 2) : 4;
        require(isNear(results[i], exact(reals[i]), std::min(ulps, 60.0)),
                "function {} of {} is {}", int(function), reals[i], results[i]);
      }
    }
  });
}

TEST(FloatVectors, Softmax) {
  onEveryTarget([] {
    auto row = randomNumbers<float>(pick(1, 70), -1020, -1000);
    row.push_back(pickFrom({-INFINITY, -1001.0F, NAN}));
    std::vector<float> shares(row.size()), logarithms(row.size());
    softmax(row, 0.5F, shares.data());
    logSoftmax(row, logarithms.data());
    const auto share = [&](double x, double beta) {
      double sum = 0;
      for (const float other : row) sum += std::exp(beta * (other + 1000));
      return std::exp(beta * (x + 1000)) / sum;
    };
    for (size_t i = 0; i < row.size(); ++i) {
      require(isNear(shares[i], share(row[i], 0.5), 8) &&
                  isNear(logarithms[i] - 1, std::log(share(row[i], 1)) - 1, 8),
              "element {} differs", i);
    }
  });
}

}  // namespace
}  // namespace cs::test

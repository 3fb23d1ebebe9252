#pragma once

// As core/compute is built.
#define HWY_WANT_AVX3_DL

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

#include "core/base/error.h"
#include "tests/core/property.h"

namespace cs::test {

/// Checks the property with the vector loops of each instruction set that this processor has.
inline void onEveryTarget(void (*property)()) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    forAll(60, [&] { property(); });
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// Whole numbers, too many to pick one by one.
template <class T>
std::vector<T> randomNumbers(int64_t count, int64_t lowest, int64_t highest) {
  std::mt19937_64 random(pick(0, 100'000));
  std::vector<T> numbers(count);
  for (T& x : numbers) x = static_cast<T>(lowest + int64_t(random() % (highest - lowest + 1)));
  return numbers;
}

template <class T>
std::byte* bytesOf(std::vector<T>& elements) {
  return reinterpret_cast<std::byte*>(elements.data());
}

}  // namespace cs::test

#pragma once

#include <cstdint>

namespace cs {

/// How many units it takes to hold `count`, which is not negative.
constexpr int64_t wholeUnits(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }

constexpr int64_t roundedUp(int64_t count, int64_t unit) { return wholeUnits(count, unit) * unit; }

}  // namespace cs

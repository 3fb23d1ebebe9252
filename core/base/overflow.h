#pragma once

#include <cstdint>

// Arithmetic on int64 whose overflow is defined. As function objects, these inline into loops.

namespace cs {

inline constexpr auto kWrappingSum = [](int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + b);
};
inline constexpr auto kWrappingDifference = [](int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - b);
};
inline constexpr auto kWrappingProduct = [](int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * b);
};
// For counts, which are not negative.
inline constexpr auto kSaturatingSum = [](int64_t a, int64_t b) -> int64_t {
  return a > INT64_MAX - b ? INT64_MAX : a + b;
};
inline constexpr auto kSaturatingProduct = [](int64_t a, int64_t b) -> int64_t {
  return b != 0 && a > INT64_MAX / b ? INT64_MAX : a * b;
};

}  // namespace cs

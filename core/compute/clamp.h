#pragma once

#include <algorithm>
#include <limits>

namespace cs {

/// The range that results are held to. NaN passes.
struct Clamp {
  template <class T>
  T operator()(T x) const {
    if constexpr (std::is_floating_point_v<T>) {
      return std::min<T>(std::max<T>(x, lowest), highest);
    } else {
      if (static_cast<float>(x) < lowest) return static_cast<T>(lowest);
      return static_cast<float>(x) > highest ? static_cast<T>(highest) : x;
    }
  }

  float lowest = -std::numeric_limits<float>::infinity();
  float highest = std::numeric_limits<float>::infinity();
};

}  // namespace cs

#pragma once

#include <fmt/core.h>

#include <string>

namespace cs {

/// "1.25 ms".
inline std::string formatSeconds(double seconds) {
  if (seconds >= 0.9995) return fmt::format("{:.2f} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3)
                              : fmt::format("{:.3g} µs", seconds * 1e6);
}

}  // namespace cs

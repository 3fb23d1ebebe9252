#pragma once

#include <exception>
#include <stop_token>

namespace cs {

/// Unwinds a job whose result is no longer wanted. It is no Error: nobody is told.
struct Cancelled : std::exception {
  const char* what() const noexcept override { return "cancelled"; }
};

inline void throwIfCancelled(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled();
}

}  // namespace cs

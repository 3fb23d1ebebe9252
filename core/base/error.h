#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace cs {

/// A failure whose message is written for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throwError(fmt::string_view message, fmt::format_args arguments);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> message, const Args&... arguments) {
  throwError(message, fmt::make_format_args(arguments...));
}

template <class... Args>
void require(bool holds, fmt::format_string<const Args&...> message, const Args&... arguments) {
  if (!holds) [[unlikely]] {
    throwError(message, fmt::make_format_args(arguments...));
  }
}

/// Runs `action`, and puts "context: " before the message of any Error that it throws.
decltype(auto) withContext(std::string_view context, auto&& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail("{}: {}", context, error.what());
  }
}

/// What to tell the user about any exception.
std::string messageOf(const std::exception& error);

}  // namespace cs

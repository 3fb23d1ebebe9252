#include "core/base/error.h"

#include <new>
#include <system_error>

namespace cs {

void throwError(fmt::string_view message, fmt::format_args arguments) {
  throw Error(fmt::vformat(message, arguments));
}

std::string messageOf(const std::exception& error) {
  // Which is how std::thread reports that it has no room for a stack.
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  if (system && system->code() == std::errc::resource_unavailable_try_again)
    return "out of memory or threads";
  return dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what();
}

}  // namespace cs

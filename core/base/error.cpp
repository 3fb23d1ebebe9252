#include "core/base/error.h"

#include <new>

namespace cs {

void throwError(fmt::string_view message, fmt::format_args arguments) {
  throw Error(fmt::vformat(message, arguments));
}

std::string messageOf(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what();
}

}  // namespace cs

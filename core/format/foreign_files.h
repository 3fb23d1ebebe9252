#pragma once

#include <string_view>

namespace cs {

/// What a file that is no model seems to be, from its first bytes, and what to do about it.
std::string_view describeForeignFile(std::string_view head);

bool looksLikeText(std::string_view head);

}  // namespace cs

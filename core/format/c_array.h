#pragma once

#include <vector>

#include "core/base/bytes.h"

namespace cs {

/// The content of each byte array that C source text defines, as `xxd -i` writes them.
std::vector<Bytes> parseCArrays(std::string_view source);

}  // namespace cs

#pragma once

#include <vector>

#include "core/base/bytes.h"

namespace cs {

/// The lists of bytes in C source text that start as a model does. Throws, naming the line, if one
/// of them breaks off.
std::vector<Bytes> modelsInCSource(std::string_view source);

}  // namespace cs

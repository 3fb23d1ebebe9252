#pragma once

#include "core/ir/value.h"

namespace cs {

/// Writes the stored elements as the extension says: .npy, raw .bin or .raw, or .csv or .txt with a
/// line for each run of the last axis. The file is replaced atomically, and errors name it.
void exportValue(const std::string& path, const Value& value);

}  // namespace cs

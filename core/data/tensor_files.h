#pragma once

#include "core/data/npy.h"

namespace cs {

/// The arrays in a .npy or .npz file, told apart by content. A lone array has no name.
std::vector<NamedValue> readTensorFile(const std::string& path);

}  // namespace cs

#pragma once

#include "core/ir/model.h"

namespace cs {

/// What a file at `path` would drop, or run differently. planSave passes it on.
std::vector<std::string> saveNotices(const Model& model, const std::string& path);

}  // namespace cs

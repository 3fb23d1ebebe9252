#pragma once

#include "core/ir/model.h"

namespace cs {

/// What to tell the user before saving to `path`: what is dropped, or will run differently.
std::vector<std::string> saveNotices(const Model& model, const std::string& path);

}  // namespace cs

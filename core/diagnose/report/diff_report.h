#pragma once

#include "core/passes/diff/model_diff.h"

namespace cs {

/// A line for each change, marked -, + or ~, with its details below it, and then the summary.
std::string diffAsText(const ModelDiff& diff);
std::string diffAsJson(const ModelDiff& diff);

}  // namespace cs

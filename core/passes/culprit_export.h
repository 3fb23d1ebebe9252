#pragma once

#include "core/analysis/compare/comparison.h"

namespace cs {

/// Saves the culprit, with the unmatched operators just before it, as a model. Beside "bug.circle"
/// go the reference's inputs to it, "bug.inputs.npz", and what it should give, "bug.expected.npz".
/// Returns the paths: only two if the results differ in size. Throws if there is no culprit.
std::vector<std::string> saveCulprit(const Comparison& comparison, const std::string& path);

}  // namespace cs

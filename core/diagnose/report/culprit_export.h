#pragma once

#include "core/diagnose/compare/comparison.h"

namespace cs {

/// All that saving a cut, or a culprit, as `path` may write.
std::vector<std::string> cutFiles(const std::string& path);
std::vector<std::string> culpritFiles(const std::string& path);

struct SavedCulprit {
  /// Only two if the results differ in size.
  std::vector<std::string> paths;
  std::vector<std::string> notices;
};

/// Saves the culprit, with the unmatched operators just before it, as a model. Beside "bug.circle"
/// go the reference's inputs to it, "bug.inputs.npz", and what it should give, "bug.expected.npz".
/// Throws if there is no culprit.
SavedCulprit saveCulprit(const Comparison& comparison, const std::string& path);

}  // namespace cs

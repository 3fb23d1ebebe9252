#pragma once

#include <string>
#include <vector>

#include "core/inputs/input_request.h"

namespace cs {

/// The files that one command reads and writes, as the user spelled them. Empty ones are skipped.
struct FileUses {
  struct Output {
    std::string path;
    /// Those that fit what is written; none if the writer itself sees to that.
    std::vector<std::string> extensions{};
  };

  std::string model{};
  /// A model, a file of tensors or a folder of them.
  std::string reference{};
  std::vector<InputSource> inputs{};
  std::string script{};
  std::vector<Output> outputs{};
  /// Whether an output is a new version of the model, and so may take its place.
  bool mayReplaceModel = false;
  std::string rules{};
};

/// Throws if an output would replace a file that is read, or another output, or if its extension
/// promises something else.
void requireSafeOutputs(const FileUses& uses);

}  // namespace cs

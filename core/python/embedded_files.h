#pragma once

#include <string_view>
#include <vector>

// Python sources that the build puts inside the program.

namespace cs {

struct EmbeddedFile {
  /// Without ".py".
  std::string_view name;
  std::string_view text;
};

/// The modules of the `circlescope` package.
std::vector<EmbeddedFile> packageFiles();
/// The scripts of resources/hooks. Each starts with a docstring whose first line says what it does.
std::vector<EmbeddedFile> hookTemplates();

}  // namespace cs

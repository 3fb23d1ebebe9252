#include "core/workspace/history_script.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/base/text.h"
#include "core/passes/optimize.h"

namespace cs {

std::string commandsFor(const SessionState& state) {
  std::string comments;
  std::vector<std::vector<std::string>> steps;
  for (const Version& version : std::span(state.versions).subspan(1, state.version)) {
    if (version.flags.empty()) {
      comments +=
          fmt::format("# Left out, since no option does it: {}\n", printable(version.title));
    } else {
      steps.push_back(version.flags);
    }
  }
  const std::string& original = state.originalPath;
  if (original.empty() && !state.path.empty())
    comments += "# MODEL is the model before these edits, which its file no longer holds\n";
  std::filesystem::path output = original.empty() ? "model" : original;
  output.replace_extension(fmt::format(".optimized.{}", nameOf(state.facts()->model().format)));
  return comments + optimizeCommandLine(steps, original.empty() ? "MODEL" : original, output);
}

}  // namespace cs

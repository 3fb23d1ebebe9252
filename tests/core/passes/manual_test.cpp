// The catalogue at the end of docs/passes.md is written from the pass table.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "core/passes/pass.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

constexpr std::string_view kHeading = "\n## The catalogue\n";

std::string asCell(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? std::string("\\|") : std::string(1, c);
  return cell;
}

std::string rowOf(const PassDef& pass) {
  std::string text = fmt::format("{}.", asCell(pass.summary));
  if (pass.isFloatOnly) text += " Float32 only.";
  if (pass.changesValues) text += " **Changes values.**";
  if (!pass.circleOnly.empty()) text += " Circle only.";
  const auto mark = [&](Preset preset) { return pass.presets & preset ? "✓" : ""; };
  return fmt::format("| `{}` | {} | {} | {} | {} |\n", pass.name, text, mark(kO1), mark(kSimplify),
                     mark(kAlways));
}

std::string catalogue() {
  std::string text(kHeading);
  std::string parameters;
  std::set<std::string_view> listed;
  for (const PassDef& pass : allPasses()) {
    if (listed.insert(pass.family).second)
      text += fmt::format(
          "\n### {}\n\n| Pass | What it does | O1 | Simplify | Unasked |\n|---|---|---|---|---|\n",
          pass.family);
    text += rowOf(pass);
    for (const PassParameter& parameter : pass.parameters) {
      if (!listed.insert(parameter.name).second) continue;
      const std::string option =
          fmt::format("--{}{}{}", parameter.name, parameter.placeholder.empty() ? "" : " ",
                      asCell(parameter.placeholder));
      parameters += fmt::format("| `{}` | {} | {} | {} |\n", option, pass.family, parameter.summary,
                                parameter.fallback);
    }
  }
  return text + "\n### Parameters\n\n| Option | Family | Meaning | Default |\n|---|---|---|---|\n" +
         parameters;
}

TEST(Manual, ListsThePassTableAsItIs) {
  const std::string page = contentOf(CIRCLESCOPE_SOURCE_DIR "/docs/passes.md");
  const std::string current = page.substr(0, page.find(kHeading)) + catalogue();
  if (page == current) return;
  std::ofstream("passes.md") << current;
  FAIL() << "Copy " << std::filesystem::absolute("passes.md") << " to docs/passes.md.";
}

}  // namespace
}  // namespace cs::test

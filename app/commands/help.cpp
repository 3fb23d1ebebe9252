#include "app/commands/help.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace cs {
namespace {

constexpr size_t kPageWidth = 80;
constexpr size_t kWidestTerm = 27;

/// Goes on from column `indent`, where further lines start too.
std::string wrapped(const std::string& text, size_t indent) {
  std::string lines;
  size_t column = indent;
  std::istringstream words(text);
  for (std::string word; words >> word; column += word.size()) {
    if (column > indent && column + 1 + word.size() > kPageWidth) {
      lines += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
  }
  return lines + '\n';
}

std::string formatSection(const HelpPage::Section& section) {
  size_t width = 0;
  for (const HelpPage::Entry& entry : section.entries)
    width = std::max(width, std::min(entry.term.size(), kWidestTerm));
  std::string text = fmt::format("\n{}:\n", section.heading);
  for (const auto& [term, meaning] : section.entries) {
    const bool fits = term.size() <= width;
    if (!fits) text += fmt::format("  {}\n", term);
    text += fmt::format("  {:{}}  {}", fits ? term : "", width, wrapped(meaning, width + 4));
  }
  return text;
}

}  // namespace

void HelpPage::add(const std::string& heading, Entry entry) {
  auto section = std::ranges::find(sections, heading, &Section::heading);
  if (section == sections.end()) section = sections.insert(section, {heading, {}});
  section->entries.push_back(std::move(entry));
}

std::string HelpPage::text() const {
  std::string text = wrapped(summary + ".", 0) + "\nUsage:\n";
  for (const std::string& usage : usages) text += fmt::format("  circlescope {}\n", usage);
  if (!examples.empty()) text += "\nExamples:\n";
  for (const std::string& example : examples) text += fmt::format("  circlescope {}\n", example);
  for (const Section& section : sections) text += formatSection(section);
  return closing.empty() ? text : text + '\n' + wrapped(closing, 0);
}

}  // namespace cs

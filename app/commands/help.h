#pragma once

#include <string>
#include <vector>

namespace cs {

/// What `--help` says about one command.
struct HelpPage {
  struct Entry {
    /// As it is typed: "-o, --output OUT".
    std::string term;
    std::string meaning;
  };
  struct Section {
    std::string heading;
    std::vector<Entry> entries;
  };

  std::string summary{};
  std::vector<std::string> usages{};
  std::vector<Section> sections{};
  std::vector<std::string> examples{};
  std::string closing{};

  /// Sections come in the order in which they are first named.
  void add(const std::string& heading, Entry entry);
  /// Wrapped to 80 columns.
  std::string text() const;
};

}  // namespace cs

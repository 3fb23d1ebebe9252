// Holds tests/abilities.json against the window. tests/cli/test_abilities.py has the other fronts.

#include <QMenu>
#include <QMenuBar>
#include <nlohmann/json.hpp>
#include <set>

#include "core/passes/pass.h"
#include "tests/window/window_fixture.h"
#include "widgets/panel.h"

namespace cs::test {
namespace {

using Names = std::set<std::string>;

/// Such as "Run > Step Over". A menu's title alone stands for all of its entries.
Names listedForTheWindow() {
  Names names;
  for (const auto& ability :
       nlohmann::json::parse(contentOf(CIRCLESCOPE_SOURCE_DIR "/tests/abilities.json"))) {
    if (ability.at("window").is_array()) names.merge(ability.at("window").get<Names>());
  }
  return names;
}

std::string titleOf(const QAction& action) {
  return action.text().section('\t', 0, 0).remove('&').remove(u'…').trimmed().toStdString();
}

class Abilities : public WindowFixture {
 protected:
  /// The menus, their entries, and the panels. The submenus of passes come from their own table.
  Names offered() const {
    Names names;
    for (const QAction* menu : window.menuBar()->actions()) {
      for (const QAction* entry : menu->menu()->actions()) {
        if (!entry->isSeparator()) names.insert(titleOf(*menu) + " > " + titleOf(*entry));
      }
      names.insert(titleOf(*menu));
    }
    for (const PassDef& pass : allPasses()) names.erase("Passes > " + std::string(pass.family));
    for (const Panel* panel : window.findChildren<Panel*>())
      names.insert("Window > " + panel->windowTitle().toStdString());
    return names;
  }
};

TEST_F(Abilities, TheWindowHasWhatTheTableNames) {
  const Names names = offered();
  for (const std::string& name : listedForTheWindow()) EXPECT_TRUE(names.contains(name)) << name;
}

TEST_F(Abilities, TheTableNamesWhatTheWindowHas) {
  const Names listed = listedForTheWindow();
  for (const std::string& name : offered()) {
    const std::string menu = name.substr(0, name.find(" > "));
    EXPECT_TRUE(name == menu || listed.contains(name) || listed.contains(menu)) << name;
  }
}

}  // namespace
}  // namespace cs::test

#pragma once

#include <QTreeWidget>

#include "core/passes/rule_set.h"
#include "core/passes/survey.h"

namespace cs {

using MatchesByPass = std::map<const PassDef*, std::vector<MatchSite>>;

/// The user's rules and every pass by family, with its number of matches.
class PassList : public QTreeWidget {
 public:
  PassList();

  /// In place of the earlier ones. A rule that is new is chosen; else the choice stays by its name.
  void setRules(RulesPtr rules);
  const RulesPtr& rules() const { return rules_; }
  /// Null if no pass is chosen.
  const PassDef* currentPass() const;
  /// Shows the passes that have each of the words in their name, summary, family or pattern.
  void filter(const QString& words);
  /// With `opensFamilies`, just those that have matches are left open.
  void setMatches(const MatchesByPass& matches, bool opensFamilies);
  /// Chooses the first pass that is shown, preferring one with matches.
  void chooseFirst();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void hideIdlePasses();
  void openFamilies();

  /// Makes the items of `passes_` from `first` up to `end`, and puts their families from `row` on.
  void addItems(size_t first, size_t end, int row);

  RulesPtr rules_;
  /// These two go together, with the rules first.
  Passes passes_;
  std::vector<QTreeWidgetItem*> items_;
  /// They outlast a file that does not load for a while.
  std::set<std::string> ruleNames_;
  std::string chosenName_;
  bool isFiltered_ = false;
};

}  // namespace cs

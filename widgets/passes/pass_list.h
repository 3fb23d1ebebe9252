#pragma once

#include <QTreeWidget>

#include "core/passes/survey.h"

namespace cs {

/// Every pass by family, with its number of matches.
class PassList : public QTreeWidget {
 public:
  PassList();

  /// Null if no pass is chosen.
  const PassDef* currentPass() const;
  /// Shows the passes that have each of the words in their name, summary, family or pattern.
  void filter(const QString& words);
  /// In the table's order. With `opensFamilies`, just those that have matches are left open.
  void setMatches(const std::vector<std::vector<MatchSite>>& matches, bool opensFamilies);
  /// Chooses the first pass that is shown, preferring one with matches.
  void chooseFirst();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void openFamilies();

  std::vector<QTreeWidgetItem*> items_;
  bool isFiltered_ = false;
};

}  // namespace cs

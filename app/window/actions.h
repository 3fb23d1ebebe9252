#pragma once

#include <QAction>
#include <QMenu>
#include <functional>
#include <map>

#include "widgets/document.h"

namespace cs {

/// The actions that the tool bar or the graph's menu shows too.
enum class ActionId : uint8_t {
  Open,
  Save,
  Run,
  Pause,
  Stop,
  Restart,
  StepBack,
  StepOver,
  StepInto,
  StepOut,
  RunToSelection,
  ToggleBreakpoint,
  EditBreakpoint,
  HighlightUpstream,
  HighlightDownstream,
  EnterSubgraph,
  LeaveSubgraph,
  FoldGroup,
  UnfoldGroup,
  Fit,
  Copy,
};

/// Makes the window's actions, and keeps each enabled only while it applies.
class Actions : public QObject {
 public:
  using Condition = std::function<bool()>;

  Actions(Document& document, QWidget& window);

  /// By default it applies whenever a model is open.
  QAction* add(QMenu* menu, const QString& text, const QKeySequence& key,
               std::function<void()> perform, Condition applies = {});
  QAction* add(ActionId id, QMenu* menu, const QString& text, const QKeySequence& key,
               std::function<void()> perform, Condition applies = {});
  QAction* addSwitch(QMenu* menu, const QString& text, bool isOn, std::function<void(bool)> set);
  QAction* operator[](ActionId id) const { return byId_.at(id); }

  static bool always() { return true; }
  void update();

 private:
  Document& document_;
  std::vector<std::pair<QAction*, Condition>> conditions_;
  std::map<ActionId, QAction*> byId_;
};

}  // namespace cs

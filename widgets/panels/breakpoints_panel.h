#pragma once

#include "core/run/breakpoint.h"
#include "widgets/panel.h"

class QLabel;
class QListWidget;
class QMenu;

namespace cs {

class Document;

/// Lists, toggles, edits and adds breakpoints.
class BreakpointsPanel : public Panel {
  Q_OBJECT

 public:
  explicit BreakpointsPanel(Document& document);

  /// The kinds that can be added, for the main menu too.
  QMenu* addMenu() const { return addMenu_; }
  /// Opens the dialog for the operator's breakpoint, or for a new one on it.
  void editAt(NodeRef node);

 private:
  void refresh() override;
  void edit(const Breakpoint& breakpoint);
  /// Adds `now` if `was` is not listed, and removes `was` if there is no `now`.
  void replace(const Breakpoint& was, const std::optional<Breakpoint>& now);
  /// Null if none is.
  const Breakpoint* current() const;

  Document& document_;
  QListWidget* list_;
  QLabel* hint_;
  QMenu* addMenu_;
  std::vector<Breakpoint> listed_;
};

}  // namespace cs

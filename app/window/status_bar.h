#pragma once

#include <QStatusBar>

namespace cs {

class Document;
class Panel;

/// Remarks, what is taking long with a way to cancel it, and buttons for the panels at the bottom.
class StatusBar : public QStatusBar {
 public:
  StatusBar(Document& document, const std::vector<Panel*>& drawers);

  QWidget* buttonOf(const Panel& drawer) const;
};

}  // namespace cs

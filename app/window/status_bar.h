#pragma once

#include <QStatusBar>

namespace cs {

class Document;
class PanelArrangement;

/// Remarks, what is taking long with a way to cancel it, and the topics of the drawer.
class StatusBar : public QStatusBar {
 public:
  StatusBar(Document& document, PanelArrangement& arrangement);
};

}  // namespace cs

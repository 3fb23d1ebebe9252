#pragma once

#include <QToolBar>

namespace cs {

class Actions;

/// The most used actions, "Colour by" and the find field. A narrow one shows icons alone.
class ToolBar : public QToolBar {
 public:
  ToolBar(const Actions& actions, QWidget* colours, QWidget* find);

 protected:
  void resizeEvent(QResizeEvent* event) override;
};

}  // namespace cs

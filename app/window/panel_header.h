#pragma once

#include <QWidget>

#include "widgets/panel.h"

class QBoxLayout;

namespace cs {

/// A panel's title bar: its name among those that take turns in its place, and a way to close it.
class PanelHeader : public QWidget {
 public:
  explicit PanelHeader(Panel& panel);

  void setTabs(const Panels& panels);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Panel& panel_;
  QBoxLayout* tabs_;
};

}  // namespace cs

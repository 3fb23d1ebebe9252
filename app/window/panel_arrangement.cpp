#include "app/window/panel_arrangement.h"

#include <QLayout>
#include <QMainWindow>
#include <QScreen>
#include <QSettings>

#include "widgets/panel.h"

namespace cs {

PanelArrangement::PanelArrangement(QMainWindow& window, Panels left, Panels right, Panels drawers)
    : window_(window),
      left_(std::move(left)),
      right_(std::move(right)),
      drawers_(std::move(drawers)) {
  for (Panel* drawer : drawers_) {
    connect(drawer, &QDockWidget::visibilityChanged, this, &PanelArrangement::noteDrawers);
    connect(drawer, &Panel::aboutToReveal, this, [this, drawer] {
      if (!drawer->isFloating()) makeRoomForDrawers();
    });
    connect(drawer, &Panel::revealed, this, [this, drawer] { closeDrawersBehind(drawer); });
  }
  for (const Panels& side : {left_, right_}) {
    for (Panel* panel : side)
      connect(panel, &Panel::aboutToReveal, this, &PanelArrangement::makeRoomForSides);
  }
}

PanelArrangement::~PanelArrangement() {
  for (Panel* drawer : drawers_) drawer->disconnect(this);
  for (const Panels& panels : groups()) qDeleteAll(panels);
}

void PanelArrangement::arrange(QSize size) {
  window_.resize(size);
  dockPanels();
  if (isNarrow()) mergeSides();
  // On the way, the panels may have needed more.
  window_.layout()->activate();
  window_.resize(size);
}

void PanelArrangement::dockPanels() {
  displaced_.clear();
  window_.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  const auto dock = [this](const Panels& panels, Qt::DockWidgetArea area) {
    for (Panel* panel : panels) {
      panel->setFloating(false);
      window_.addDockWidget(area, panel);
      // On the right, the first has a place of its own.
      Panel* front = area == Qt::RightDockWidgetArea && panel != panels[0] ? panels[1] : panels[0];
      if (panel != front) window_.tabifyDockWidget(front, panel);
      panel->setVisible(area != Qt::BottomDockWidgetArea);
    }
  };
  dock(left_, Qt::LeftDockWidgetArea);
  dock(right_, Qt::RightDockWidgetArea);
  dock(drawers_, Qt::BottomDockWidgetArea);
  left_[0]->raise();
  right_[1]->raise();
  window_.resizeDocks({left_[0], right_[0]}, {296, 340}, Qt::Horizontal);
  window_.resizeDocks({right_[0], right_[1]}, {300, 380}, Qt::Vertical);
}

void PanelArrangement::mergeSides() {
  for (Panel* panel : std::span(right_).subspan(1)) window_.tabifyDockWidget(right_[0], panel);
  for (Panel* panel : left_) {
    window_.tabifyDockWidget(right_[0], panel);
    panel->hide();
  }
  right_[1]->raise();
  window_.resizeDocks({right_[0]}, {340}, Qt::Horizontal);
}

void PanelArrangement::restore() {
  const QSettings settings;
  if (!window_.restoreGeometry(settings.value("geometry").toByteArray()))
    arrange(window_.size().boundedTo(window_.screen()->availableSize()));
  window_.restoreState(settings.value("arrangement").toByteArray());
}

void PanelArrangement::save() {
  if (!displaced_.empty()) makeRoomForSides();
  QSettings settings;
  settings.setValue("geometry", window_.saveGeometry());
  settings.setValue("arrangement", window_.saveState());
}

bool PanelArrangement::isNarrow() const { return window_.width() < 1000; }

void PanelArrangement::closeDrawersBehind(Panel* drawer) {
  if (drawer->isFloating()) return;
  for (Panel* other : drawers_) {
    const bool sharesPlace =
        !other->isFloating() && window_.dockWidgetArea(other) == window_.dockWidgetArea(drawer);
    if (other != drawer && sharesPlace) other->hide();
  }
}

void PanelArrangement::makeRoomForDrawers() {
  if (!isNarrow()) return;
  for (const Panels& side : {left_, right_}) {
    for (Panel* panel : side) {
      if (panel->isHidden() || panel->isFloating()) continue;
      panel->hide();
      displaced_.push_back(panel);
    }
  }
}

void PanelArrangement::makeRoomForSides() {
  if (!isNarrow()) return;
  for (Panel* drawer : drawers_) {
    if (!drawer->isFloating()) drawer->hide();
  }
}

void PanelArrangement::noteDrawers() {
  if (!std::ranges::all_of(drawers_, &QWidget::isHidden)) return;
  for (Panel* panel : std::exchange(displaced_, {})) panel->show();
  Q_EMIT drawersClosed();
}

}  // namespace cs

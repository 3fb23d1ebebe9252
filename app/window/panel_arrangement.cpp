#include "app/window/panel_arrangement.h"

#include <QLayout>
#include <QMainWindow>
#include <QScreen>
#include <QSettings>

#include "app/window/panel_header.h"

namespace cs {
namespace {

/// Qt drops a saved arrangement of another version. In version 0, a place had several panels open.
constexpr int kStateVersion = 1;

bool isAmong(const Panel* panel, const Panels& panels) {
  return std::ranges::find(panels, panel) != panels.end();
}

Panels joined(Panels first, const Panels& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

PanelArrangement::PanelArrangement(QMainWindow& window, Panels left, Panels right,
                                   std::vector<Topic> topics)
    : window_(window),
      left_(std::move(left)),
      right_(std::move(right)),
      topics_(std::move(topics)) {
  for (const Topic& topic : topics_) drawers_ = joined(drawers_, topic.panels);
  for (Panel* panel : joined(joined(left_, right_), drawers_)) {
    panel->setTitleBarWidget(new PanelHeader(*panel));
    connect(panel, &Panel::revealed, this, [this, panel] {
      for (Panel* rival : rivalsOf(panel)) rival->hide();
    });
    connect(panel, &Panel::turnRequested, this, [this, panel] {
      if (!std::ranges::all_of(rivalsOf(panel), &QWidget::isHidden)) panel->reveal();
    });
  }
  for (Panel* drawer : drawers_) {
    connect(drawer, &QDockWidget::visibilityChanged, this, &PanelArrangement::noteDrawers);
    connect(drawer, &Panel::aboutToReveal, this, [this, drawer] {
      std::ranges::stable_partition(drawers_, [&](const Panel* each) { return each == drawer; });
      if (!drawer->isFloating()) makeRoomForDrawers();
    });
  }
  for (Panel* panel : joined(left_, right_))
    connect(panel, &Panel::aboutToReveal, this, &PanelArrangement::makeRoomForSides);
}

PanelArrangement::~PanelArrangement() {
  // A panel that is deleted hides first, and must tell nobody who would ask about the others.
  for (Panel* drawer : drawers_)
    disconnect(drawer, &QDockWidget::visibilityChanged, nullptr, nullptr);
  for (const Panels& panels : groups()) qDeleteAll(panels);
}

bool PanelArrangement::isOpen(const Topic& topic) {
  return !std::ranges::all_of(topic.panels, &QWidget::isHidden);
}

void PanelArrangement::toggle(const Topic& topic) {
  if (isOpen(topic)) {
    for (Panel* panel : topic.panels) panel->hide();
    return;
  }
  if (topic.companion && !isNarrow()) topic.companion->reveal();
  const auto answers = [&](Panel* each) {
    return each->isRelevant() && isAmong(each, topic.panels);
  };
  (*std::ranges::find_if(drawers_, answers))->revealAndFocus();
}

void PanelArrangement::arrange(QSize size) {
  window_.resize(size);
  dockPanels();
  if (isNarrow()) mergeSides();
  labelPanels();
  // On the way, the panels may have needed more.
  window_.layout()->activate();
  window_.resize(size);
}

void PanelArrangement::dockPanels() {
  displaced_.clear();
  window_.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  const auto dock = [this](std::span<Panel* const> panels, Qt::DockWidgetArea area) {
    for (Panel* panel : panels) {
      panel->setFloating(false);
      window_.addDockWidget(area, panel);
      if (panel != panels[0]) window_.tabifyDockWidget(panels[0], panel);
      panel->setVisible(panel == panels[0] && area != Qt::BottomDockWidgetArea);
    }
  };
  dock(left_, Qt::LeftDockWidgetArea);
  dock(std::span(right_).first(1), Qt::RightDockWidgetArea);
  dock(std::span(right_).subspan(1), Qt::RightDockWidgetArea);
  dock(drawers_, Qt::BottomDockWidgetArea);
  window_.resizeDocks({left_[0], right_[0]}, {280, 340}, Qt::Horizontal);
  window_.resizeDocks({right_[0], right_[1]}, {300, 380}, Qt::Vertical);
}

void PanelArrangement::mergeSides() {
  for (Panel* panel : joined(right_, left_)) {
    if (panel != right_[0]) window_.tabifyDockWidget(right_[0], panel);
    panel->setVisible(panel == right_[1]);
  }
  window_.resizeDocks({right_[1]}, {340}, Qt::Horizontal);
}

void PanelArrangement::labelPanels() {
  const auto label = [](const Panels& panels) {
    for (Panel* panel : panels) static_cast<PanelHeader*>(panel->titleBarWidget())->setTabs(panels);
  };
  label(left_);
  for (const Topic& topic : topics_) label(topic.panels);
  if (hasMergedSides()) return label(right_);
  label({right_[0]});
  label({right_.begin() + 1, right_.end()});
}

void PanelArrangement::restore() {
  const QSettings settings;
  if (!window_.restoreGeometry(settings.value("geometry").toByteArray()) ||
      !window_.restoreState(settings.value("arrangement").toByteArray(), kStateVersion))
    arrange(window_.size().boundedTo(window_.screen()->availableSize()));
  labelPanels();
}

void PanelArrangement::save() {
  if (!displaced_.empty()) makeRoomForSides();
  QSettings settings;
  settings.setValue("geometry", window_.saveGeometry());
  settings.setValue("arrangement", window_.saveState(kStateVersion));
}

bool PanelArrangement::isNarrow() const { return window_.width() < 1000; }

bool PanelArrangement::hasMergedSides() const {
  return std::ranges::all_of(left_, [&](Panel* panel) {
    return window_.dockWidgetArea(panel) == window_.dockWidgetArea(right_[0]);
  });
}

Panels PanelArrangement::rivalsOf(Panel* panel) const {
  Panels rivals = isAmong(panel, drawers_) ? drawers_
                  : hasMergedSides()       ? joined(left_, right_)
                  : isAmong(panel, left_)  ? left_
                  : panel == right_[0]     ? Panels()
                                           : Panels(right_.begin() + 1, right_.end());
  // The user may have dragged either elsewhere.
  std::erase_if(rivals, [&](Panel* other) {
    return other == panel || other->isFloating() || panel->isFloating() ||
           window_.dockWidgetArea(other) != window_.dockWidgetArea(panel);
  });
  return rivals;
}

void PanelArrangement::makeRoomForDrawers() {
  if (!isNarrow()) return;
  for (Panel* panel : joined(left_, right_)) {
    if (panel->isHidden() || panel->isFloating()) continue;
    panel->hide();
    displaced_.push_back(panel);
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

#pragma once

#include <QObject>
#include <QSize>

class QMainWindow;

namespace cs {

class Panel;
using Panels = std::vector<Panel*>;

/// Where the panels are: at the sides, or in drawers at the bottom that open one at a time.
class PanelArrangement : public QObject {
  Q_OBJECT

 public:
  /// Owns the panels.
  PanelArrangement(QMainWindow& window, Panels left, Panels right, Panels drawers);
  ~PanelArrangement() override;

  std::vector<Panels> groups() const { return {left_, right_, drawers_}; }
  const Panels& drawers() const { return drawers_; }

  /// As on the first start, for a window of this size.
  void arrange(QSize size);
  /// As it was last saved, or else to fit the screen.
  void restore();
  void save();

 Q_SIGNALS:
  void drawersClosed();

 private:
  /// Then there is room for one side or for a drawer, beside the graph.
  bool isNarrow() const;
  void dockPanels();
  /// All side panels share one place, and those of the left wait to be asked for.
  void mergeSides();
  void closeDrawersBehind(Panel* drawer);
  void makeRoomForDrawers();
  void makeRoomForSides();
  void noteDrawers();

  QMainWindow& window_;
  Panels left_;
  Panels right_;
  Panels drawers_;
  /// The side panels that a drawer has closed, which come back when it closes.
  Panels displaced_;
};

}  // namespace cs

#pragma once

#include "widgets/panel.h"

class QMainWindow;

namespace cs {

/// What users come with, and the panels at the bottom that answer it.
struct Topic {
  QString id;
  QString title;
  Panels panels;
  /// A side panel that opens along, where there is room.
  Panel* companion = nullptr;
};

/// Where the panels are. Each place shows one of its panels at a time: the left, the upper and the
/// lower right, and the drawer at the bottom.
class PanelArrangement : public QObject {
  Q_OBJECT

 public:
  /// Owns the panels. The first on the right has the upper place.
  PanelArrangement(QMainWindow& window, Panels left, Panels right, std::vector<Topic> topics);
  ~PanelArrangement() override;

  std::vector<Panels> groups() const { return {left_, right_, drawers_}; }
  const std::vector<Topic>& topics() const { return topics_; }

  static bool isOpen(const Topic& topic);
  /// Opens the panel of it that was open last, or closes it.
  void toggle(const Topic& topic);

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
  /// Whether all side panels share one place.
  bool hasMergedSides() const;
  void dockPanels();
  void mergeSides();
  void labelPanels();
  /// The others that take turns with it in its place.
  Panels rivalsOf(Panel* panel) const;
  void makeRoomForDrawers();
  void makeRoomForSides();
  void noteDrawers();

  QMainWindow& window_;
  Panels left_;
  Panels right_;
  std::vector<Topic> topics_;
  /// The one that was revealed last comes first.
  Panels drawers_;
  /// The side panels that a drawer has closed, which come back when it closes.
  Panels displaced_;
};

}  // namespace cs

#pragma once

#include <QWidget>
#include <array>

#include "core/passes/difference.h"

class QLabel;

namespace cs {

class GraphView;

/// A window with two graphs, marked where they differ. They scroll together, by the operators that
/// both have.
class SideBySide : public QWidget {
  Q_OBJECT

 public:
  struct Heading {
    QString title;
    /// What stands beside the title.
    QWidget* detail;
  };
  /// Each pair has the side before, and then the side after.
  struct Content {
    std::array<FactsPtr, 2> facts;
    std::array<int32_t, 2> graphs{};
    Difference difference;
    /// By operator before: the one after, or kNoNode.
    std::vector<NodeId> nodeMap;
  };

  SideBySide(QWidget* parent, const Heading& before, const Heading& after);

  void display(Content content);
  const Content& content() const { return shown_; }

 private:
  bool isLaidOut() const;
  void mark();
  void follow(size_t leader);
  void goToNextChange();

  QLabel* legend_;
  QLabel* summary_;
  std::array<GraphView*, 2> views_;
  Content shown_;
  /// How far down the last change that was gone to lies; negative before the first.
  double visited_ = -1;
  bool isFollowing_ = false;
};

}  // namespace cs

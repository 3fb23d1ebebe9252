#pragma once

#include <QWidget>
#include <array>

#include "core/passes/diff/model_diff.h"

class QLabel;

namespace cs {

class ChangeList;
class GraphView;

/// A window with two graphs, marked where they differ, and the list of all changes. They scroll
/// together, by the operators that both have.
class SideBySide : public QWidget {
  Q_OBJECT

 public:
  struct Heading {
    QString title;
    /// What stands beside the title.
    QWidget* detail;
  };
  struct Content {
    /// The side before, and then the side after.
    std::array<FactsPtr, 2> facts;
    std::shared_ptr<const ModelDiff> diff;
    /// The subgraph of the side after that is shown at first.
    int32_t graph = 0;
  };

  SideBySide(QWidget* parent, const Heading& before, const Heading& after);

  void display(Content content);

 private:
  bool isLaidOut() const;
  void showGraphs(int32_t before, int32_t after);
  void goTo(const Change& change);
  void mark();
  void follow(size_t leader);

  QLabel* legend_;
  QLabel* summary_;
  std::array<GraphView*, 2> views_;
  ChangeList* list_;
  Content shown_;
  std::array<int32_t, 2> graphs_{};
  /// The change to bring into view once the graphs are laid out; may be null.
  const Change* awaited_ = nullptr;
  bool isFollowing_ = false;
};

}  // namespace cs

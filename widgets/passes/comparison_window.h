#pragma once

#include <QWidget>
#include <array>

#include "core/passes/difference.h"
#include "widgets/latest_job.h"

class QComboBox;
class QLabel;

namespace cs {

class Document;
class GraphView;

/// An earlier version of the model beside the current one. The two scroll together, by the
/// operators that both have.
class ComparisonWindow : public QWidget {
  Q_OBJECT

 public:
  ComparisonWindow(Document& document, QWidget* parent);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  /// The versions that are shown, before and after, and how the graph in view differs.
  struct Shown {
    std::array<FactsPtr, 2> facts;
    int32_t graph = 0;
    Difference difference;
    std::vector<NodeId> nodeMap;
  };

  void listVersions();
  void compare();
  void display(Shown shown);
  bool isLaidOut() const;
  void mark();
  void follow(size_t leader);
  void goToNextChange();

  Document& document_;
  QComboBox* baseline_;
  QLabel* current_;
  QLabel* legend_;
  QLabel* summary_;
  std::array<GraphView*, 2> views_;
  Shown shown_;
  /// How far down the last change that was gone to lies; negative before the first.
  double visited_ = -1;
  bool isFollowing_ = false;
  LatestJob job_;
};

}  // namespace cs

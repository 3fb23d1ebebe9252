#pragma once

#include "core/diagram/diagram.h"
#include "widgets/latest_job.h"

namespace cs {

/// Lays a graph out in the background whenever the model, the style or the folding changes.
class DiagramSource : public QObject {
  Q_OBJECT

 public:
  DiagramSource();

  /// Folding is kept, as for another version of one model, unless `isAnotherModel`.
  void show(FactsPtr facts, int32_t graph, bool isAnotherModel = false);
  /// Null before the first layout. It lags behind what was asked for until `changed`.
  const DiagramPtr& diagram() const { return diagram_; }
  /// Whether it is the diagram of this graph, so that its ids can be used.
  bool shows(const FactsPtr& facts, int32_t graph) const;
  bool isPending() const { return isPending_; }

  const DiagramStyle& style() const { return style_; }
  void setStyle(const DiagramStyle& style);

  /// Groups are those of `diagram`.
  bool isFolded(int32_t group) const;
  void setFolded(int32_t group, bool isFolded);
  /// Also for graphs that have not been shown yet.
  void setAllFolded(bool isFolded);
  /// Returns whether a group had to be opened.
  bool uncover(int32_t card);

 Q_SIGNALS:
  /// `previous` is null for another model. `toggledGroup` is 0 unless one was folded or unfolded.
  void changed(const cs::DiagramPtr& previous, int32_t toggledGroup);
  void failed(const QString& message);

 private:
  void draw(int32_t toggledGroup = 0);

  FactsPtr facts_;
  int32_t graph_ = 0;
  DiagramStyle style_;
  std::map<int32_t, Folding> foldings_;
  std::optional<Folding> presetFolding_;
  DiagramPtr diagram_;
  bool isAnotherModel_ = false;
  bool isPending_ = false;
  LatestJob job_;
};

}  // namespace cs

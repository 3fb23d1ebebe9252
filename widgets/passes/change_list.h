#pragma once

#include <QTreeWidget>

#include "core/passes/diff/model_diff.h"

namespace cs {

struct Theme;

QColor colourOf(Change::Kind kind, const Theme& theme);

/// The changes between two models, each of which unfolds to its details.
class ChangeList : public QTreeWidget {
  Q_OBJECT

 public:
  ChangeList();

  void setDiff(std::shared_ptr<const ModelDiff> diff);
  /// The first operator that has changed in one of these two subgraphs, if there is one.
  void chooseFirstIn(int32_t before, int32_t after);
  /// After the last, the first.
  void chooseNext();

 Q_SIGNALS:
  void chosen(const cs::Change& change);

 private:
  int rowOf(QTreeWidgetItem* item) const;
  void unfold(QTreeWidgetItem* item);

  std::shared_ptr<const ModelDiff> diff_;
};

}  // namespace cs

#pragma once

#include <QTableView>

#include "core/diagnose/report/tables.h"

class QSortFilterProxyModel;

namespace cs {

/// A ComparisonTable whose rows can be sorted and picked.
class TablePage : public QTableView {
  Q_OBJECT

 public:
  explicit TablePage(const QString& name);

  /// `owner` keeps what the table reads from.
  void setTable(ComparisonTable table, std::shared_ptr<const void> owner);
  /// Selects the tensor's row without a signal, or none.
  void follow(TensorId tensor);

 Q_SIGNALS:
  void picked(cs::NodeId node, cs::TensorId tensor);

 private:
  class Model;

  void fitColumns();

  Model* model_;
  QSortFilterProxyModel* sorted_;
  bool isFollowing_ = false;
};

}  // namespace cs

#pragma once

#include <QAbstractTableModel>

#include "core/analysis/compare/comparison.h"

namespace cs {

using ComparisonPtr = std::shared_ptr<const Comparison>;

/// A row for each matched tensor.
class ComparisonModel : public QAbstractTableModel {
 public:
  enum Column : uint8_t {
    kIndex,
    kOperator,
    kLocal,
    kAccumulated,
    kChannel,
    kCosine,
    kLargest,
    kClipped,
    kMatch,
    kReference,
    kColumnCount
  };
  /// A cell's number, or else its text.
  static constexpr int kSortRole = Qt::UserRole;

  /// Both may be null.
  void setComparison(ModelPtr model, ComparisonPtr comparison);
  const ComparisonPtr& comparison() const { return comparison_; }

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : kColumnCount;
  }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  QVariant valueOf(const ComparedTensor& tensor, Column column) const;

  ModelPtr model_;
  ComparisonPtr comparison_;
};

}  // namespace cs

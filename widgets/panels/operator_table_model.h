#pragma once

#include <QAbstractTableModel>

#include "core/analysis/colouring.h"

namespace cs {

/// Every operator of a model, with a column for each scale. Cells are formatted on request.
class OperatorTableModel : public QAbstractTableModel {
 public:
  enum Column : uint8_t { kIndex, kOperator, kName, kOutput, kFirstScale };
  /// A scale's cell as a share of its column's range.
  static constexpr int kShareRole = Qt::UserRole;

  /// `facts` may be null. The order of sorting stays.
  void setContent(FactsPtr facts, std::vector<Colouring> scales);
  const FactsPtr& facts() const { return facts_; }

  NodeRef nodeAt(int row) const { return rows_[row]; }
  int rowOf(NodeRef node) const;
  /// "16 operators · MACs 12.5 M".
  QString totals() const;
  /// With a header, separated by tabs, and with exact numbers. No text starts like a formula.
  QString asText(const std::vector<int>& rows) const;

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  void sort(int column, Qt::SortOrder order) override;

 private:
  std::string textOf(NodeRef node, int column) const;
  void sortRows();

  FactsPtr facts_;
  std::vector<Colouring> scales_;
  std::vector<NodeRef> rows_;
  int sortColumn_ = kIndex;
  Qt::SortOrder sortOrder_ = Qt::AscendingOrder;
};

}  // namespace cs

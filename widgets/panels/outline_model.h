#pragma once

#include <QAbstractItemModel>

#include "core/diagram/outline.h"

namespace cs {

/// The groups and cards of an outline as a tree.
class OutlineModel : public QAbstractItemModel {
 public:
  void setOutline(OutlinePtr outline);
  const OutlinePtr& outline() const { return outline_; }

  QModelIndex indexOfCard(int32_t card) const;
  QModelIndex indexOfGroup(int32_t group) const;
  /// -1 for a group.
  int32_t cardAt(const QModelIndex& index) const;
  /// -1 for a card, and 0 for the root.
  int32_t groupAt(const QModelIndex& index) const;

  QModelIndex index(int row, int column, const QModelIndex& parent) const override;
  QModelIndex parent(const QModelIndex& index) const override;
  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex&) const override { return 1; }
  QVariant data(const QModelIndex& index, int role) const override;

 private:
  /// Cards are numbered first, and groups after them.
  QModelIndex indexOfEntry(int32_t entry) const { return createIndex(rows_[entry], 0, entry); }
  int32_t cardCount() const { return static_cast<int32_t>(outline_->cards().size()); }

  OutlinePtr outline_;
  /// By group: its entries.
  std::vector<std::vector<int32_t>> children_;
  /// By entry.
  std::vector<int32_t> rows_;
};

}  // namespace cs

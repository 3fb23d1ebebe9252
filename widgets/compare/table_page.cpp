#include "widgets/compare/table_page.h"

#include <QGuiApplication>
#include <QHeaderView>
#include <QSortFilterProxyModel>

#include "core/base/scoped_value.h"
#include "widgets/list_table.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kSortRole = Qt::UserRole;

}  // namespace

class TablePage::Model : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  const ComparisonTable& table() const { return table_; }
  void setTable(ComparisonTable table, std::shared_ptr<const void> owner) {
    beginResetModel();
    table_ = std::move(table);
    owner_ = std::move(owner);
    endResetModel();
  }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(table_.rows.size());
  }
  int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(table_.columns.size());
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (!index.isValid()) return {};
    const ComparisonTable::Row& row = table_.rows[index.row()];
    const ComparisonTable::Column& column = table_.columns[index.column()];
    switch (role) {
      case Qt::DisplayRole: return padded(column, column.cell(index.row()).text);
      case kSortRole: {
        const ComparisonTable::Cell cell = column.cell(index.row());
        return column.isNumber ? QVariant(cell.number.value_or(INFINITY)) : toQt(cell.text);
      }
      case Qt::TextAlignmentRole: return alignmentOf(column);
      case Qt::ForegroundRole: {
        const Theme& theme = Theme::of(QGuiApplication::palette());
        return row.fault ? theme.error : row.isLeftOver ? theme.faintText : QVariant();
      }
      case Qt::ToolTipRole:
        if (row.fault) return "<p>" + toSentence(*row.fault).toHtmlEscaped() + "</p>";
        return column.isNumber ? QVariant()
                               : "<p>" + toHtml(column.cell(index.row()).text) + "</p>";
      default: return {};
    }
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal || section >= columnCount({})) return {};
    const ComparisonTable::Column& column = table_.columns[section];
    switch (role) {
      case Qt::DisplayRole: return padded(column, column.title);
      case Qt::ToolTipRole: return toQt(column.help);
      case Qt::TextAlignmentRole: return alignmentOf(column);
      default: return {};
    }
  }

 private:
  /// Keeps a number apart from the text to its right.
  static QString padded(const ComparisonTable::Column& column, const std::string& text) {
    return column.isNumber ? toQt(text) + QChar(QChar::Nbsp) + QChar(QChar::Nbsp) : toQt(text);
  }
  static int alignmentOf(const ComparisonTable::Column& column) {
    return (Qt::AlignVCenter | (column.isNumber ? Qt::AlignRight : Qt::AlignLeft)).toInt();
  }

  std::shared_ptr<const void> owner_;
  ComparisonTable table_;
};

TablePage::TablePage(const QString& name)
    : model_(new Model(this)), sorted_(new QSortFilterProxyModel(this)) {
  setObjectName(name);
  sorted_->setSourceModel(model_);
  sorted_->setSortRole(kSortRole);
  setModel(sorted_);
  styleAsList(*this);
  setSelectionMode(QAbstractItemView::SingleSelection);
  setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& rows) {
            if (rows.isEmpty() || isFollowing_) return;
            const ComparisonTable::Row& row =
                model_->table().rows[sorted_->mapToSource(rows.first().topLeft()).row()];
            if (row.node != kNoNode) Q_EMIT picked(row.node, row.tensor);
          });
}

void TablePage::setTable(ComparisonTable table, std::shared_ptr<const void> owner) {
  model_->setTable(std::move(table), std::move(owner));
  fitColumns();
}

void TablePage::fitColumns() {
  constexpr size_t kSampledRows = 200;
  constexpr int kWidest = 260;
  constexpr int kForSortArrow = 28;
  const ComparisonTable& table = model_->table();
  horizontalHeader()->setStretchLastSection(!table.columns.empty() &&
                                            !table.columns.back().isNumber);
  for (int index = 0; index < std::ssize(table.columns); ++index) {
    const ComparisonTable::Column& column = table.columns[index];
    int width = fontMetrics().horizontalAdvance(toQt(column.title)) + kForSortArrow;
    for (size_t row = 0; row < table.rows.size(); row += table.rows.size() / kSampledRows + 1)
      width = std::max(width, fontMetrics().horizontalAdvance(toQt(column.cell(row).text)) + 20);
    const bool isLastName = !column.isNumber && &column == &table.columns.back();
    horizontalHeader()->resizeSection(index, std::min(width, isLastName ? 80 : kWidest));
  }
}

void TablePage::follow(TensorId tensor) {
  const std::vector<ComparisonTable::Row>& rows = model_->table().rows;
  const QModelIndexList selected = selectionModel()->selectedRows();
  if (!selected.isEmpty() && rows[sorted_->mapToSource(selected[0]).row()].tensor == tensor) return;
  const ScopedValue following(isFollowing_, true);
  const auto found = std::ranges::find(rows, tensor, &ComparisonTable::Row::tensor);
  if (tensor == kNoTensor || found == rows.end()) return clearSelection();
  const QModelIndex index =
      sorted_->mapFromSource(model_->index(static_cast<int>(found - rows.begin()), 0));
  setCurrentIndex(index);
  scrollTo(index, QAbstractItemView::PositionAtCenter);
}

}  // namespace cs

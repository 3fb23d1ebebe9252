#include "widgets/panels/operator_table.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QTableView>
#include <numeric>

#include "core/base/scoped_value.h"
#include "core/workspace/colourings.h"
#include "widgets/document.h"
#include "widgets/list_table.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

namespace cs {
namespace {

/// Underlines a number with a bar as long as its share.
class BarDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    const double width =
        index.data(OperatorTableModel::kShareRole).toDouble() * (option.rect.width() - 6);
    QColor colour = Theme::of(option.palette).accent;
    colour.setAlpha(50);
    painter->fillRect(QRectF(option.rect.right() - 1 - width, option.rect.y() + 2, width,
                             option.rect.height() - 4),
                      colour);
  }
};

}  // namespace

OperatorTable::OperatorTable(Document& document, std::vector<std::string> scales)
    : document_(document),
      scales_(std::move(scales)),
      table_(new QTableView),
      totals_(plainLabel("totals")) {
  table_->setModel(&model_);
  table_->setItemDelegate(new BarDelegate(table_));
  styleAsList(*table_);
  QHeaderView* header = table_->horizontalHeader();
  header->resizeSection(OperatorTableModel::kIndex, 56);
  header->resizeSection(OperatorTableModel::kOperator, 150);
  header->resizeSection(OperatorTableModel::kOutput, 140);
  table_->viewport()->installEventFilter(this);
  table_->setContextMenuPolicy(Qt::ActionsContextMenu);
  table_->addAction("Copy", QKeySequence::Copy, this, &OperatorTable::copy)
      ->setShortcutContext(Qt::WidgetShortcut);
  totals_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  totals_->setContentsMargins(6, 2, 6, 2);
  QVBoxLayout* layout = columnIn(this);
  layout->addWidget(table_);
  layout->addWidget(totals_);

  connect(&document, &Document::modelChanged, this, [this] {
    job_.cancel();
    showContent(nullptr, {});
  });
  connect(&document, &Document::selectionChanged, this, &OperatorTable::showSelection);
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &OperatorTable::selectRows);
}

void OperatorTable::sortByFirstScale() {
  table_->sortByColumn(OperatorTableModel::kFirstScale, Qt::DescendingOrder);
  model_.sort(OperatorTableModel::kFirstScale, Qt::DescendingOrder);
}

void OperatorTable::refresh() {
  const std::vector<ColouringChoice> offered = colouringChoices(document_.state());
  std::vector<ColouringChoice> chosen;
  for (const std::string& name : scales_)
    chosen.push_back(*std::ranges::find(offered, name, &ColouringChoice::name));
  std::ranges::copy_if(offered, std::back_inserter(chosen), [&](const ColouringChoice& choice) {
    return choice.source == ColouringChoice::Source::Script &&
           std::ranges::count(scales_, choice.name) == 0;
  });
  job_.start(
      [chosen](const std::stop_token&) {
        std::vector<Colouring> scales;
        for (const ColouringChoice& choice : chosen) scales.push_back(choice.make());
        return scales;
      },
      [this](std::vector<Colouring> scales) { showContent(document_.facts(), std::move(scales)); });
}

void OperatorTable::showContent(const FactsPtr& facts, std::vector<Colouring> scales) {
  const int scrolled = facts == model_.facts() ? table_->verticalScrollBar()->value() : 0;
  model_.setContent(facts, std::move(scales));
  totals_->setText(model_.totals());
  QHeaderView* header = table_->horizontalHeader();
  for (int column = OperatorTableModel::kFirstScale; column < header->count(); ++column)
    header->resizeSection(column, std::max(header->sectionSizeHint(column), 84));
  stretchNames();
  showSelection();
  table_->verticalScrollBar()->setValue(scrolled);
}

bool OperatorTable::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::Resize) stretchNames();
  return QWidget::eventFilter(watched, event);
}

void OperatorTable::stretchNames() {
  constexpr int kNarrowest = 130;
  QHeaderView* header = table_->horizontalHeader();
  const int others = header->length() - header->sectionSize(OperatorTableModel::kName);
  header->resizeSection(OperatorTableModel::kName,
                        std::max(table_->viewport()->width() - others, kNarrowest));
}

void OperatorTable::showSelection() {
  if (isFollowing_ || !isVisible()) return;
  const ScopedValue following(isFollowing_, true);
  const int row = model_.rowOf(document_.selection().node());
  if (row < 0) return table_->clearSelection();
  table_->selectionModel()->setCurrentIndex(
      model_.index(row, 0), QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void OperatorTable::selectRows() {
  const QItemSelection ranges = table_->selectionModel()->selection();
  if (isFollowing_ || ranges.isEmpty()) return;
  const ScopedValue following(isFollowing_, true);
  Selection selection{model_.nodeAt(ranges.last().top()).graph};
  for (const QItemSelectionRange& range : ranges) {
    for (int row = range.top(); row <= range.bottom(); ++row) {
      if (model_.nodeAt(row).graph == selection.graph)
        selection.nodes.push_back(model_.nodeAt(row).node);
    }
  }
  document_.reveal(std::move(selection));
}

void OperatorTable::copy() const {
  std::vector<int> rows;
  for (const QItemSelectionRange& range : table_->selectionModel()->selection()) {
    for (int row = range.top(); row <= range.bottom(); ++row) rows.push_back(row);
  }
  if (rows.empty()) {
    rows.resize(model_.rowCount({}));
    std::iota(rows.begin(), rows.end(), 0);
  }
  QGuiApplication::clipboard()->setText(model_.asText(rows));
}

}  // namespace cs

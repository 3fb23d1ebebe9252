#include "widgets/tensor/list_page.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace cs {
namespace {

/// Keeps a number, aligned right, off the text that follows it.
class GapAfter : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;
  QString displayText(const QVariant& value, const QLocale& /*locale*/) const override {
    return value.toString() + "  ";
  }
};

}  // namespace

ListPage::ListPage(ShownTensor& shown, const QStringList& columns) : shown_(shown) {
  setHeaderLabels(columns);
  setFrameShape(QFrame::NoFrame);
  setRootIsDecorated(false);
  setAlternatingRowColors(true);
  setUniformRowHeights(true);
  setItemDelegateForColumn(1, new GapAfter(this));
  headerItem()->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
  connect(&shown, &ShownTensor::viewChanged, this, &ListPage::refill);
}

void ListPage::refill() {
  setRows({});
  if (isVisible() && shown_.hasNumbers()) fill();
}

void ListPage::setRows(const QList<QStringList>& rows) {
  message_.clear();
  clear();
  for (const QStringList& row : rows) {
    auto* item = new QTreeWidgetItem(this, row);
    item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    item->setToolTip(2, "<qt>" + row[2].toHtmlEscaped());
  }
  if (rows.isEmpty()) return;
  for (const int column : {0, 1})
    setColumnWidth(column, std::max(sizeHintForColumn(column) + 4,
                                    isHeaderHidden() ? 0 : header()->sectionSizeHint(column)));
}

void ListPage::setMessage(const QString& message) {
  setRows({});
  message_ = message;
  viewport()->update();
}

void ListPage::showEvent(QShowEvent* event) {
  QTreeWidget::showEvent(event);
  refill();
}

void ListPage::paintEvent(QPaintEvent* event) {
  QTreeWidget::paintEvent(event);
  QPainter painter(viewport());
  painter.setPen(palette().color(QPalette::PlaceholderText));
  painter.drawText(viewport()->rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap,
                   message_);
}

}  // namespace cs

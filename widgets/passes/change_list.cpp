#include "widgets/passes/change_list.h"

#include <QHeaderView>

#include "widgets/rich_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

QTreeWidgetItem* itemWith(const std::string& text) {
  auto* item = new QTreeWidgetItem({toQt(printable(text))});
  item->setToolTip(0, toToolTip(item->text(0)));
  return item;
}

}  // namespace

QColor colourOf(Change::Kind kind, const Theme& theme) {
  return kind == Change::Kind::Removed ? theme.error
         : kind == Change::Kind::Added ? theme.success
                                       : theme.warning;
}

ChangeList::ChangeList() {
  setObjectName("changes");
  setHeaderHidden(true);
  setIndentation(14);
  setUniformRowHeights(true);
  setIconSize({8, 8});
  setAutoScroll(true);
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  connect(this, &QTreeWidget::itemExpanded, this, &ChangeList::unfold);
  connect(this, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
    if (!item) return;
    item->setExpanded(true);
    Q_EMIT chosen(diff_->changes[rowOf(item)]);
  });
}

void ChangeList::setDiff(std::shared_ptr<const ModelDiff> diff) {
  const QSignalBlocker quiet(this);
  clear();
  diff_ = std::move(diff);
  std::map<Change::Kind, QIcon> marks;
  QList<QTreeWidgetItem*> items;
  for (const Change& change : diff_->changes) {
    if (!marks.contains(change.kind)) {
      QPixmap mark(iconSize());
      mark.fill(colourOf(change.kind, Theme::of(palette())));
      marks[change.kind] = mark;
    }
    items << itemWith(change.title());
    items.back()->setIcon(0, marks[change.kind]);
    items.back()->setData(0, Qt::AccessibleDescriptionRole, toQt(nameOf(change.kind)));
    if (!change.details.empty())
      items.back()->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
  }
  addTopLevelItems(items);
}

int ChangeList::rowOf(QTreeWidgetItem* item) const {
  return indexOfTopLevelItem(item->parent() ? item->parent() : item);
}

void ChangeList::unfold(QTreeWidgetItem* item) {
  if (item->parent() || item->childCount() > 0) return;
  for (const Change::Detail& detail : diff_->changes[rowOf(item)].details)
    item->addChild(itemWith(detail.text()));
}

void ChangeList::chooseFirstIn(int32_t before, int32_t after) {
  const auto first = std::ranges::find_if(diff_->changes, [&](const Change& change) {
    return change.part == Change::Part::Operator &&
           (change.after ? change.after->graph == after : change.before->graph == before);
  });
  if (first != diff_->changes.end())
    setCurrentItem(topLevelItem(static_cast<int>(first - diff_->changes.begin())));
}

void ChangeList::chooseNext() {
  if (topLevelItemCount() == 0) return;
  const int next = currentItem() ? rowOf(currentItem()) + 1 : 0;
  setCurrentItem(topLevelItem(next % topLevelItemCount()));
}

}  // namespace cs

#include "widgets/passes/pass_list.h"

#include <QHeaderView>

#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kCountColumn = 1;

bool hasMatches(const QTreeWidgetItem* item) { return !item->text(kCountColumn).isEmpty(); }

void setCount(QTreeWidgetItem* item, size_t count) {
  item->setText(kCountColumn, count == 0 ? QString() : QString::number(count));
  item->setTextAlignment(kCountColumn, Qt::AlignRight | Qt::AlignVCenter);
  QFont font;
  font.setBold(count > 0);
  item->setFont(kCountColumn, font);
}

/// A family counts the matches of its passes that are shown.
void countFamilies(const std::vector<QTreeWidgetItem*>& passes) {
  std::map<QTreeWidgetItem*, size_t> counts;
  for (const QTreeWidgetItem* pass : passes)
    counts[pass->parent()] += pass->isHidden() ? 0 : pass->text(kCountColumn).toULongLong();
  for (const auto& [family, count] : counts) setCount(family, count);
}

}  // namespace

PassList::PassList() {
  setObjectName("passes");
  setColumnCount(2);
  setHeaderHidden(true);
  setIndentation(12);
  setUniformRowHeights(true);
  setTextElideMode(Qt::ElideMiddle);
  header()->setStretchLastSection(false);
  header()->setMinimumSectionSize(8);
  header()->setSectionResizeMode(0, QHeaderView::Stretch);
  header()->setSectionResizeMode(kCountColumn, QHeaderView::ResizeToContents);
  setExpandsOnDoubleClick(false);
  connect(this, &QTreeWidget::itemClicked, this,
          [](QTreeWidgetItem* item) { item->setExpanded(!item->isExpanded()); });
  QTreeWidgetItem* family = nullptr;
  for (const PassDef& pass : allPasses()) {
    if (!family || family->text(0) != toQt(pass.family)) {
      family = new QTreeWidgetItem(this, {toQt(pass.family)});
      QFont bold;
      bold.setBold(true);
      family->setFont(0, bold);
    }
    items_.push_back(new QTreeWidgetItem(family, {toQt(pass.name)}));
    items_.back()->setToolTip(
        0, QString("<b>%1</b><br>%2").arg(toHtml(pass.name), toHtml(pass.summary)));
  }
}

const PassDef* PassList::currentPass() const {
  const auto found = std::ranges::find(items_, currentItem());
  return found == items_.end() ? nullptr : &allPasses()[found - items_.begin()];
}

void PassList::filter(const QString& words) {
  const QStringList wanted = words.split(' ', Qt::SkipEmptyParts);
  isFiltered_ = !wanted.isEmpty();
  for (QTreeWidgetItem* item : items_) item->parent()->setHidden(true);
  for (size_t i = 0; const PassDef& pass : allPasses()) {
    const QString text =
        QStringList{toQt(pass.name), toQt(pass.summary), toQt(pass.family), toQt(pass.pattern)}
            .join(' ');
    const bool isShown = std::ranges::all_of(
        wanted, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
    QTreeWidgetItem* item = items_[i++];
    item->setHidden(!isShown);
    if (isShown) item->parent()->setHidden(false);
  }
  countFamilies(items_);
  openFamilies();
}

void PassList::setMatches(const std::vector<std::vector<MatchSite>>& matches, bool opensFamilies) {
  for (size_t i = 0; i < items_.size(); ++i) {
    setCount(items_[i], matches[i].size());
    const bool isIdle = matches[i].empty() && allPasses()[i].rewrite;
    items_[i]->setData(0, Qt::ForegroundRole, isIdle ? Theme::of(palette()).faintText : QVariant());
  }
  countFamilies(items_);
  if (opensFamilies) openFamilies();
}

void PassList::resizeEvent(QResizeEvent* event) {
  QTreeWidget::resizeEvent(event);
  if (currentPass() && currentItem()->parent()->isExpanded()) scrollToItem(currentItem());
}

void PassList::openFamilies() {
  for (int i = 0; i < topLevelItemCount(); ++i) {
    QTreeWidgetItem* family = topLevelItem(i);
    family->setExpanded(isFiltered_ || hasMatches(family) ||
                        (currentItem() && currentItem()->parent() == family));
  }
}

void PassList::chooseFirst() {
  QTreeWidgetItem* best = nullptr;
  for (QTreeWidgetItem* item : items_) {
    if (!item->isHidden() && (!best || (hasMatches(item) && !hasMatches(best)))) best = item;
  }
  if (best) setCurrentItem(best);
}

}  // namespace cs

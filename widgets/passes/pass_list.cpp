#include "widgets/passes/pass_list.h"

#include <QHeaderView>

#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kCountColumn = 1;

bool hasMatches(const QTreeWidgetItem* item) { return !item->text(kCountColumn).isEmpty(); }

bool isIdle(const PassDef& pass, const QTreeWidgetItem* item) {
  return !hasMatches(item) && pass.rewrite && !pass.script;
}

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
  for (const PassDef& pass : allPasses()) passes_.push_back(&pass);
  addItems(0, passes_.size(), 0);
}

void PassList::addItems(size_t first, size_t end, int row) {
  items_.insert(items_.begin() + static_cast<ptrdiff_t>(first), end - first, nullptr);
  QTreeWidgetItem* family = nullptr;
  for (size_t i = first; i < end; ++i) {
    const PassDef& pass = *passes_[i];
    if (!family || family->text(0) != toQt(pass.family)) {
      family = new QTreeWidgetItem({toQt(pass.family)});
      insertTopLevelItem(row++, family);
      QFont bold;
      bold.setBold(true);
      family->setFont(0, bold);
    }
    items_[i] = new QTreeWidgetItem(family, {toQt(pass.name)});
    items_[i]->setToolTip(0,
                          QString("<b>%1</b><br>%2").arg(toHtml(pass.name), toHtml(pass.summary)));
  }
}

void PassList::setRules(RulesPtr rules) {
  const RulesPtr earlier = std::exchange(rules_, std::move(rules));
  if (currentPass()) chosenName_ = currentPass()->name;
  if (earlier) {
    if (currentPass() && currentPass()->script) setCurrentItem(nullptr);
    const auto count = std::ssize(earlier->passes());
    passes_.erase(passes_.begin(), passes_.begin() + count);
    items_.erase(items_.begin(), items_.begin() + count);
    delete takeTopLevelItem(0);
  }
  if (!rules_) return;
  const Passes added = rules_->passes();
  passes_.insert(passes_.begin(), added.begin(), added.end());
  addItems(0, added.size(), 0);
  topLevelItem(0)->setExpanded(true);
  std::set<std::string> names;
  for (const PassDef* pass : added) {
    const std::string& name = *names.emplace(pass->name).first;
    if (!ruleNames_.contains(name)) chosenName_ = name;
  }
  ruleNames_ = std::move(names);
  const auto chosen = std::ranges::find(passes_, chosenName_, &PassDef::name);
  if (chosen != passes_.end()) setCurrentItem(items_[chosen - passes_.begin()]);
}

const PassDef* PassList::currentPass() const {
  const auto found = std::ranges::find(items_, currentItem());
  return found == items_.end() ? nullptr : passes_[found - items_.begin()];
}

void PassList::filter(const QString& words) {
  const QStringList wanted = words.split(' ', Qt::SkipEmptyParts);
  isFiltered_ = !wanted.isEmpty();
  for (QTreeWidgetItem* item : items_) item->parent()->setHidden(true);
  for (size_t i = 0; const PassDef* pass : passes_) {
    const QString text =
        QStringList{toQt(pass->name), toQt(pass->summary), toQt(pass->family), toQt(pass->pattern)}
            .join(' ');
    const bool isShown = std::ranges::all_of(
        wanted, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
    QTreeWidgetItem* item = items_[i++];
    item->setHidden(!isShown);
    if (isShown) item->parent()->setHidden(false);
  }
  hideIdlePasses();
  countFamilies(items_);
  openFamilies();
}

/// A family with matches opens by itself, and then shows just the passes that have some.
void PassList::hideIdlePasses() {
  if (isFiltered_) return;
  std::set<const QTreeWidgetItem*> matched;
  for (const QTreeWidgetItem* item : items_) {
    if (hasMatches(item)) matched.insert(item->parent());
  }
  for (size_t i = 0; i < items_.size(); ++i) {
    QTreeWidgetItem* item = items_[i];
    item->setHidden(isIdle(*passes_[i], item) && matched.contains(item->parent()) &&
                    item != currentItem());
  }
}

void PassList::setMatches(const MatchesByPass& matches, bool opensFamilies) {
  for (size_t i = 0; i < items_.size(); ++i) {
    const size_t count = matches.contains(passes_[i]) ? matches.at(passes_[i]).size() : 0;
    setCount(items_[i], count);
    items_[i]->setData(
        0, Qt::ForegroundRole,
        isIdle(*passes_[i], items_[i]) ? Theme::of(palette()).faintText : QVariant());
  }
  hideIdlePasses();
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
    family->setExpanded(isFiltered_ || hasMatches(family) || (rules_ && i == 0) ||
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

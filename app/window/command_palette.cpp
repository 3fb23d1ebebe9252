#include "app/window/command_palette.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>
#include <QRegularExpression>
#include <QTreeWidget>

#include "widgets/parts.h"
#include "widgets/theme.h"

namespace cs {
namespace {

enum Column : uint8_t { kTitle, kPlace, kKey };

QString titleOf(const QAction& action) {
  return action.text().section('\t', 0, 0).replace(QRegularExpression("&(.)"), "\\1");
}

}  // namespace

CommandPalette::CommandPalette(const QMenuBar& menus, QWidget& window)
    : QDialog(&window), field_(new QLineEdit), list_(new QTreeWidget) {
  setObjectName("commands");
  setWindowTitle("Find a Command");
  setAttribute(Qt::WA_DeleteOnClose);
  resize(QSize(620, 360).boundedTo(window.size()));
  field_->setPlaceholderText("An action, a pass or a panel");
  list_->setColumnCount(3);
  list_->setHeaderHidden(true);
  list_->setRootIsDecorated(false);
  list_->setFocusPolicy(Qt::NoFocus);
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list_->header()->setSectionResizeMode(kTitle, QHeaderView::Stretch);
  auto* column = new QVBoxLayout(this);
  column->addWidget(field_);
  column->addWidget(list_);
  for (const QAction* menu : menus.actions()) collect(*menu->menu(), titleOf(*menu));
  filter({});
  connect(field_, &QLineEdit::textChanged, this, &CommandPalette::filter);
  connect(field_, &QLineEdit::returnPressed, this, &CommandPalette::perform);
  connect(list_, &QTreeWidget::itemClicked, this, &CommandPalette::perform);
}

void CommandPalette::collect(const QMenu& menu, const QString& place) {
  for (QAction* action : menu.actions()) {
    if (action->menu()) {
      collect(*action->menu(), place + " › " + titleOf(*action));
    } else if (!action->isSeparator()) {
      commands_.push_back({action, titleOf(*action), place});
    }
  }
}

void CommandPalette::filter(const QString& words) {
  const QStringList wanted = words.split(' ', Qt::SkipEmptyParts);
  const auto hasAll = [&](const QString& text) {
    return std::ranges::all_of(
        wanted, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
  };
  // What can be done now comes first, and of that what has the words in its title.
  std::vector<std::tuple<bool, bool, bool, int>> found;
  for (int i = 0; i < std::ssize(commands_); ++i) {
    const auto& [action, title, place] = commands_[i];
    if (action && hasAll(QStringList{title, place, action->toolTip()}.join(' '))) {
      found.emplace_back(!action->isEnabled(),
                         !title.startsWith(words.trimmed(), Qt::CaseInsensitive), !hasAll(title),
                         i);
    }
  }
  std::ranges::sort(found);
  list_->clear();
  for (const auto& entry : found) {
    const auto& [action, title, place] = commands_[std::get<int>(entry)];
    auto* item = new QTreeWidgetItem(
        list_, {title, place, action->shortcut().toString(QKeySequence::NativeText)});
    item->setData(kTitle, Qt::UserRole, std::get<int>(entry));
    item->setDisabled(!action->isEnabled());
    for (const Column column : {kPlace, kKey})
      item->setForeground(column, Theme::of(palette()).faintText);
  }
  list_->setCurrentItem(list_->topLevelItem(0));
}

void CommandPalette::perform() {
  const QTreeWidgetItem* item = list_->currentItem();
  if (!item || item->isDisabled()) return;
  QAction* action = commands_[item->data(kTitle, Qt::UserRole).toInt()].action;
  accept();
  // Once the palette has gone, since the command may open a dialog or move the focus.
  if (action) QMetaObject::invokeMethod(action, &QAction::trigger, Qt::QueuedConnection);
}

void CommandPalette::keyPressEvent(QKeyEvent* event) {
  const int step = event->key() == Qt::Key_Down ? 1 : event->key() == Qt::Key_Up ? -1 : 0;
  if (step == 0) return QDialog::keyPressEvent(event);
  QTreeWidgetItem* next = list_->topLevelItem(list_->currentIndex().row() + step);
  if (next && !next->isDisabled()) list_->setCurrentItem(next);
}

}  // namespace cs

#include "app/window/actions.h"

namespace cs {

Actions::Actions(Document& document, QWidget& window) : QObject(&window), document_(document) {
  for (const auto change :
       {&Document::historyChanged, &Document::runChanged, &Document::selectionChanged,
        &Document::highlightChanged, &Document::hooksChanged, &Document::busyChanged,
        &Document::breakpointsChanged}) {
    connect(&document, change, this, &Actions::update);
  }
}

QAction* Actions::add(QMenu* menu, const QString& text, const QKeySequence& key,
                      std::function<void()> perform, Condition applies) {
  auto* action = new QAction(text, this);
  action->setObjectName(QString(text).remove('&').remove(u'…'));
  action->setShortcut(key);
  if (!key.isEmpty())
    action->setToolTip(action->objectName() + " (" + key.toString(QKeySequence::NativeText) + ")");
  connect(action, &QAction::triggered, this, std::move(perform));
  menu->addAction(action);
  if (!applies) applies = [this] { return document_.facts() != nullptr; };
  action->setEnabled(applies());
  conditions_.emplace_back(action, std::move(applies));
  return action;
}

QAction* Actions::add(ActionId id, QMenu* menu, const QString& text, const QKeySequence& key,
                      std::function<void()> perform, Condition applies) {
  return byId_[id] = add(menu, text, key, std::move(perform), std::move(applies));
}

QAction* Actions::addSwitch(QMenu* menu, const QString& text, bool isOn,
                            std::function<void(bool)> set) {
  QAction* action = add(menu, text, {}, [] {}, always);
  action->setCheckable(true);
  action->setChecked(isOn);
  connect(action, &QAction::triggered, this, std::move(set));
  return action;
}

void Actions::update() {
  for (const auto& [action, applies] : conditions_) action->setEnabled(applies());
}

}  // namespace cs

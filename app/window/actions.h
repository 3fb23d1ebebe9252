#pragma once

#include <QAction>
#include <QMenu>
#include <functional>

#include "widgets/document.h"

namespace cs {

/// Makes the window's actions, and keeps each enabled only while it applies.
class Actions : public QObject {
 public:
  using Condition = std::function<bool()>;

  Actions(Document& document, QWidget& window);

  /// Its object name is its text without the mnemonic and the dots. By default it applies whenever
  /// a model is open.
  QAction* add(QMenu* menu, const QString& text, const QKeySequence& key,
               std::function<void()> perform, Condition applies = {});
  QAction* addSwitch(QMenu* menu, const QString& text, bool isOn, std::function<void(bool)> set);
  QAction* operator[](const QString& name) const { return findChild<QAction*>(name); }

  static bool always() { return true; }
  void update();

 private:
  Document& document_;
  std::vector<std::pair<QAction*, Condition>> conditions_;
};

}  // namespace cs

#pragma once

#include <QDialog>
#include <QPointer>

class QLineEdit;
class QMenu;
class QMenuBar;
class QTreeWidget;

namespace cs {

/// Finds any entry of the menus, and so every action, pass and panel, by a few of its words.
class CommandPalette : public QDialog {
 public:
  /// It deletes itself once it is closed.
  CommandPalette(const QMenuBar& menus, QWidget& window);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Command {
    QPointer<QAction> action;
    QString title;
    /// "Passes › Clean-up".
    QString place;
  };

  void collect(const QMenu& menu, const QString& place);
  void filter(const QString& words);
  void perform();

  std::vector<Command> commands_;
  QLineEdit* field_;
  QTreeWidget* list_;
};

}  // namespace cs

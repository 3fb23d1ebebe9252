#pragma once

#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>

#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>

#include "tests/support/temp_folder.h"
#include "tests/window/support.h"

namespace cs::test {

/// One panel on its own, and the gestures of a user. Each waits for its effects.
template <class Shown>
class PanelFixture : public testing::Test {
 protected:
  explicit PanelFixture(QSize size) {
    QObject::connect(&document, &Document::failed, &panel,
                     [this](const QString& message) { failure = message; });
    panel.resize(size);
    panel.show();
  }

  void open(const ModelPtr& model) {
    perform(document, [&](Session& session) { session.open(model); });
  }
  void openExample(const std::string& name) {
    perform(document, [&](Session& session) { session.open(resource("examples/" + name)); });
  }

  QWidget& part(const QString& name) const { return find<QWidget>(panel, name); }
  std::string textOf(const QString& label) const {
    return find<QLabel>(panel, label).text().remove(u'\u200B').toStdString();
  }

  void click(QWidget& widget, QPoint point = {}) {
    ASSERT_TRUE(widget.isVisible());
    QTest::mouseClick(&widget, Qt::LeftButton, {}, point);
    settle(document);
  }
  void press(QWidget& widget, Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    ASSERT_TRUE(widget.isVisible());
    QTest::keyClick(&widget, key, modifiers);
    settle(document);
  }
  /// Replaces the text, and presses Enter.
  void enter(QWidget& field, const std::string& text) {
    press(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClicks(&field, QString::fromStdString(text));
    press(field, Qt::Key_Return);
  }
  /// By its first letters.
  void choose(QWidget& comboBox, const char* letters) {
    QTest::keyClicks(&comboBox, letters);
    settle(document);
  }
  void chooseFrom(QMenu& menu, const QString& entry) {
    menu.popup({});
    const auto actions = menu.actions();
    const auto found = std::ranges::find_if(
        actions, [&](QAction* action) { return action->text().remove('&').startsWith(entry); });
    ASSERT_NE(found, actions.end()) << entry.toStdString();
    click(menu, menu.actionGeometry(*found).center());
  }
  void answerFileDialog(const std::string& path) {
    auto& dialog = find<QFileDialog>(panel);
    enter(find<QLineEdit>(dialog, "fileNameEdit"), path);
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  }

  TempFolder folder;
  Document document;
  Shown panel{document};
  QString failure;
};

}  // namespace cs::test

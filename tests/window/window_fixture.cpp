#include "tests/window/window_fixture.h"

#include <QAbstractItemView>
#include <QDropEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <QTextDocumentFragment>
#include <QTimer>

#include "app/window/files.h"
#include "core/format/model_file.h"
#include "tests/support/find_tensor.h"
#include "tests/support/values.h"
#include "widgets/text.h"

namespace cs::test {

WindowFixture::WindowFixture() : window(toQt(resource("")), CIRCLESCOPE_SOURCE_DIR "/docs") {
  // A dialog runs its own event loop, so only a timer can answer it.
  auto* timer = new QTimer(&window);
  QObject::connect(timer, &QTimer::timeout, &window, [this] {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    if (!dialog) return;
    if (replies_.empty()) {
      ADD_FAILURE() << "an unexpected dialog: " << dialog->windowTitle().toStdString();
      return dialog->reject();
    }
    const auto reply = std::move(replies_.front());
    replies_.pop_front();
    reply(*dialog);
  });
  timer->start(5);
  window.show();
  settleAll();
}

WindowFixture::~WindowFixture() {
  EXPECT_TRUE(replies_.empty()) << "a dialog did not open";
  QSettings().clear();
  applyTheme(ThemeChoice::Light);
}

void WindowFixture::settleAll() {
  do {
    waitUntil([] { return QApplication::activeModalWidget() == nullptr; });
    settle(document);
  } while (QApplication::activeModalWidget());
  // With no window manager, nobody hands the focus back after a dialog or a menu.
  if (window.isVisible() && !window.isActiveWindow()) {
    window.activateWindow();
    waitUntil([&] { return window.isActiveWindow(); });
  }
}

std::string WindowFixture::open(const ModelPtr& model, const std::string& name) {
  saveModel(*model, folder / name);
  drop(folder / name);
  return folder / name;
}

void WindowFixture::drop(const std::string& path) {
  dropOn(window, path);
  settleAll();
}

void WindowFixture::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(window.windowHandle(), key, modifiers);
  settleAll();
}

void WindowFixture::type(const QString& text) {
  QTest::keyClicks(QApplication::focusWidget(), text);
  settleAll();
}

void WindowFixture::click(QWidget& widget, QPoint at, Qt::KeyboardModifiers modifiers) {
  ASSERT_TRUE(widget.isVisible());
  QTest::mouseClick(&widget, Qt::LeftButton, modifiers, at);
  settleAll();
}

void WindowFixture::clickRow(QAbstractItemView& view, const QModelIndex& index) {
  view.scrollTo(index);
  click(*view.viewport(), view.visualRect(index).center());
}

QPoint WindowFixture::positionOf(NodeId node) {
  const Rect& rect = diagram().itemOf(node).rect;
  return view().camera().toScreen(Point{rect.centre().x, rect.y + 12}).toPoint();
}

void WindowFixture::clickOperator(NodeId node, Qt::KeyboardModifiers modifiers) {
  if (!view().viewport()->rect().contains(positionOf(node)))
    view().moveCamera(diagram().itemOf(node).rect.centre(), 1);
  click(*view().viewport(), positionOf(node), modifiers);
}

void WindowFixture::doubleClickOperator(NodeId node) {
  clickOperator(node);
  QTest::mouseDClick(view().viewport(), Qt::LeftButton, {}, positionOf(node));
  settleAll();
}

void WindowFixture::choose(const QString& entry) {
  for (QMenu* menu : window.findChildren<QMenu*>()) {
    for (QAction* action : menu->actions()) {
      if (action->menu() || !action->text().remove('&').startsWith(entry)) continue;
      ASSERT_TRUE(action->isEnabled()) << entry.toStdString();
      // A menu may make its actions anew as it opens.
      const qsizetype row = menu->actions().indexOf(action);
      menu->popup({});
      return click(*menu, menu->actionGeometry(menu->actions().at(row)).center());
    }
  }
  FAIL() << "no menu has " << entry.toStdString();
}

void WindowFixture::showPanel(const QString& id) {
  // A click closes a topic that is open, so the first gets two.
  for (const char* topic : {"contents", "contents", "right", "fit", "fast", "change"}) {
    click(find<QWidget>(window, topic + QString(" topic")));
    for (QWidget* tab : window.findChildren<QWidget*>(id + " tab")) {
      if (tab->isVisible()) return click(*tab);
    }
  }
  FAIL() << "no topic has " << id.toStdString();
}

void WindowFixture::answerWithFile(const std::string& path) {
  answer([path](QDialog& dialog) {
    auto& name = find<QLineEdit>(dialog, "fileNameEdit");
    // A suggestion that exists is selected, and would count before the name.
    find<QListView>(dialog, "listView").clearSelection();
    name.setText(toQt(path));
    QTest::keyClick(&name, Qt::Key_Return);
  });
}

void WindowFixture::answerWithButton(QMessageBox::StandardButton button) {
  answer([button](QDialog& dialog) {
    QTest::mouseClick(dynamic_cast<QMessageBox&>(dialog).button(button), Qt::LeftButton);
  });
}

std::string WindowFixture::textOf(const QString& name) const {
  const auto& label = find<QLabel>(window, name);
  if (!label.isVisible()) return {};
  const bool isRich = label.textFormat() == Qt::RichText;
  return (isRich ? QTextDocumentFragment::fromHtml(label.text()).toPlainText().simplified()
                 : label.text())
      .toStdString();
}

std::string WindowFixture::textIn(const QString& name) const {
  const auto& panel = find<QWidget>(window, name);
  if (!panel.isVisible()) return {};
  QStringList texts;
  for (const auto* each : panel.findChildren<QTextEdit*>()) texts.append(each->toPlainText());
  for (const auto* each : panel.findChildren<QPlainTextEdit*>()) texts.append(each->toPlainText());
  return texts.join(' ').simplified().toStdString();
}

std::vector<double> WindowFixture::valueOf(const std::string& tensor) {
  Value value;
  perform(document, [&](Session& session) {
    value = session.value(findTensor(session.facts().model(), tensor));
  });
  return value ? numbersOf(value) : Numbers();
}

}  // namespace cs::test

#include "tests/window/monkey.h"

#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>

#include <QFileDialog>
#include <QLineEdit>
#include <QListView>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSettings>
#include <QToolTip>
#include <filesystem>
#include <iostream>

#include "app/window/files.h"
#include "core/format/dialect.h"
#include "core/format/model_file.h"
#include "tests/support/sample_models.h"
#include "tests/window/support.h"
#include "widgets/latest_job.h"
#include "widgets/python/script_panel.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs::test {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<const char*, const char*> kTextFiles[] = {
    {"endless.txt", "-5"},
    {"nan.txt", "-1 0"},
    {"page.tflite", "<!DOCTYPE html>"},
    {"lost.circlescope", R"({"format": "circlescope-workspace", "version": 1, "model": "lost"})"},
    {"serial.log", "I (3) nn: x: 4 -1\nI (4) nn: root: 2.0 nan\n"},
    {"profile.log",
     "ADD took 5 ticks (0 ms).\nWHILE took 9 ticks (0 ms).\nLESS took 1 ticks (0 ms).\n"},
    {"table.csv", "a,b,label\n1,2,cat\n3,4,<b>dog\n"},
    {"recipe.json", R"({"format": "circlescope-recipe", "version": 1, "precision": "16x8"})"},
    {"broken.py", "def ("}};

constexpr std::pair<const char*, const char*> kHooks[] = {
    {"stuck.py", "print('stuck', flush=True)\n  while True: time.sleep(0.001)"},
    {"slow.py", "time.sleep(0.002); op.publish('<b>=n', len(op.name))"},
    {"pausing.py", "op.pause('<b>here')"},
    {"raising.py", "raise SystemExit(1)"},
    {"replacing.py", "op.replace(op.output, 1)"}};

constexpr const char* kWords[] = {"0",
                                  "-1",
                                  "3",
                                  "1e39",
                                  "nan",
                                  "",
                                  "conv",
                                  "/(/",
                                  "#2",
                                  "ADD > MUL",
                                  "<b>=../한 글",
                                  "1x?x8",
                                  "transpose",
                                  "The fox found",
                                  "96K",
                                  "3=float",
                                  "model.step()",
                                  "model.resume()",
                                  "model.undo()",
                                  "model.apply('simplify')",
                                  "model.select(model.operators[-1])",
                                  "model.show(np.eye(9), '<b>')",
                                  "model.close()",
                                  "while True: pass\n",
                                  "abs(output).max() > 1"};

constexpr Qt::Key kKeys[] = {
    Qt::Key_Up,     Qt::Key_Down,   Qt::Key_Left,      Qt::Key_Right, Qt::Key_Return, Qt::Key_Space,
    Qt::Key_Escape, Qt::Key_Delete, Qt::Key_Backspace, Qt::Key_Tab,   Qt::Key_End,    Qt::Key_F2,
    Qt::Key_Plus,   Qt::Key_7,      Qt::Key_A,         Qt::Key_C,     Qt::Key_S,      Qt::Key_Z};

constexpr Qt::KeyboardModifier kModifiers[] = {Qt::NoModifier, Qt::NoModifier, Qt::NoModifier,
                                               Qt::ControlModifier, Qt::ShiftModifier};

/// Those that a user could choose now. Menus that fill themselves are asked to.
QList<QAction*> entriesOf(QMenu& menu) {
  if (!menu.isVisible()) Q_EMIT menu.aboutToShow();
  QList<QAction*> entries = menu.actions();
  entries.removeIf([](const QAction* entry) {
    return !entry->isEnabled() || !entry->isVisible() || entry->isSeparator();
  });
  return entries;
}

QList<QMenu*> menusOf(const MainWindow& window) {
  QList<QMenu*> menus;
  for (const QAction* title : window.menuWidget()->actions()) menus << title->menu();
  return menus;
}

QAction* findEntry(const QList<QMenu*>& menus, const QString& text) {
  for (QMenu* menu : menus) {
    for (QAction* entry : entriesOf(*menu)) {
      if (entry->text().remove('&').startsWith(text)) return entry;
    }
  }
  return nullptr;
}

}  // namespace

Monkey::Monkey(unsigned seed, bool isVerbose)
    : random_(seed), isVerbose_(isVerbose), folderBefore_(QDir::currentPath()) {
  QDir::setCurrent(toQt(folder_.path()));
  writeFiles();
  // Through the queue, since a timer is silent while it is being answered, and one answer may open
  // the next question.
  answering_.callOnTimeout([this] {
    QMetaObject::invokeMethod(&answering_, [this] { answer(); }, Qt::QueuedConnection);
  });
  answering_.start(3);
}

Monkey::~Monkey() {
  window_.reset();
  QDir::setCurrent(folderBefore_);
  QSettings().clear();
  applyTheme(ThemeChoice::Light);
}

void Monkey::writeFiles() {
  fs::create_directory(folder_ / "resources");
  fs::copy(resource("examples"), folder_ / "resources/examples", fs::copy_options::recursive);
  for (const char* name : {"digits_int8.tflite", "digits_f32.tflite", "digits_int8_broken.tflite",
                           "digits_matmul.circle", "stories.litertlm", "samples/digit_7.png"})
    fs::copy(resource("examples/") + name, folder_.path());
  Model loop = *makeLoop(1000);
  loop.signatures = {{"whole", 0}, {"<b>once", 2}};
  saveModel(loop, folder_ / "loop.tflite");
  saveModel(*makeTransformer(12), folder_ / "large.circle");
  saveModel(*makeFloatChain(), folder_ / "작은 model.tflite");
  saveModel(*makeFan(300), folder_ / "wide.tflite");
  saveModel(*makeAccumulator(), folder_ / "state.tflite");
  Model damaged = *makeFloatChain();
  damaged.graphs[0].nodes[1] = {
      .code = Op::Custom, .customCode = "Odd", .inputs = {1}, .outputs = {3}};
  damaged.graphs[0].nodes[2].inputs = {};
  saveModel(damaged, folder_ / "damaged.circle");
  for (const auto& [name, text] : kTextFiles) folder_.write(name, text);
  for (const auto& [name, body] : kHooks)
    folder_.write(
        name, std::string("import time, circlescope as cs\n@cs.after\ndef hook(op):\n  ") + body);
}

MainWindow& Monkey::window() {
  if (!window_ || !window_->isVisible()) {
    note("starts the program");
    window_.reset();
    window_ = std::make_unique<MainWindow>(toQt(folder_ / "resources"));
    window_->restoreArrangement();
    window_->show();
    if (below(5) > 0) window_->files().openExample(anyOf(window_->files().examples()));
  }
  return *window_;
}

void Monkey::note(const QString& gesture) const {
  if (isVerbose_) std::cerr << "  " << gesture.toStdString() << '\n';
}

QString Monkey::anyFile(const QStringList& patterns) {
  const QFileInfoList files = QDir(toQt(folder_.path())).entryInfoList(patterns, QDir::Files);
  return files.isEmpty() ? "absent" : anyOf(files).fileName();
}

void Monkey::doAnything() {
  // A traceback can lead the editor to a file that is not ours to change.
  auto& script = find<ScriptPanel>(window());
  const QString edited = find<QWidget>(script, "name").toolTip();
  if (!edited.isEmpty() && !edited.contains(toQt(folder_.path())))
    script.showSource(toQt(folder_ / "broken.py"), 1);

  const int roll = below(100);
  if (roll < 30) {
    triggerAnyAction();
  } else if (roll < 64) {
    useAnyWidget(window());
  } else if (roll < 76) {
    choose(anyOf(std::array{"Is it right?", "Does it fit?", "Change it", "Compare with", "Repair",
                            "Data Folder", "Reference Model", "Calibration Folder",
                            "Fit to TFLite Micro"}));
  } else if (roll < 90) {
    choose(anyOf(std::array{"Run", "Run", "Step Over", "Step Into", "Step Back", "Simplify", "Undo",
                            "Reload", "Stop", "Consumer"}));
  } else if (roll < 96) {
    drop(anyFile({"*"}).toStdString());
  } else if (roll < 97) {
    window().resize(500 + below(1000), 400 + below(500));
  } else {
    (this->*anyOf(std::array{&Monkey::quit, &Monkey::truncateModel, &Monkey::replaceModel}))();
  }
  QTest::qWait(anyOf(std::array{0, 0, 0, 1, 10}));
  waitUntil(
      [] { return !QApplication::activeModalWidget() && !QApplication::activePopupWidget(); });
}

void Monkey::choose(const QString& entry) {
  note("chooses " + entry);
  if (QAction* action = findEntry(menusOf(window()), entry)) action->trigger();
}

void Monkey::triggerAnyAction() {
  for (QMenu* menu = anyOf(menusOf(window())); menu;) {
    const QList<QAction*> entries = entriesOf(*menu);
    if (entries.isEmpty()) return;
    QAction* entry = anyOf(entries);
    note("chooses " + entry->text());
    menu = entry->menu();
    if (!menu) entry->trigger();
  }
}

void Monkey::drop(const std::string& name) {
  note("drops " + toQt(name));
  dropOn(window(), folder_ / name);
}

void Monkey::quit() {
  note("quits");
  window().close();
}

void Monkey::truncateModel() {
  const std::string path = document().state().path;
  note("truncates " + toQt(path));
  if (fs::path(path).parent_path() == folder_.path())
    fs::resize_file(path, fs::file_size(path) / 2);
}

void Monkey::replaceModel() {
  const std::string path = document().state().path;
  note("replaces " + toQt(path));
  if (fs::path(path).parent_path() == folder_.path() && !isBundlePath(path))
    saveModel(*makeTransformer(1 + below(3)), path);
}

void Monkey::useAnyWidget(QWidget& root) {
  QList<QWidget*> widgets = root.findChildren<QWidget*>();
  widgets.removeIf([](const QWidget* widget) {
    return !widget->isEnabled() || widget->layout() || widget->visibleRegion().isEmpty();
  });
  if (widgets.isEmpty()) return;
  QWidget& widget = *anyOf(widgets);
  note(QString("uses %1 '%2' in %3")
           .arg(widget.metaObject()->className(), widget.objectName(),
                widget.parent()->metaObject()->className()));
  widget.focusPolicy() != Qt::NoFocus&& below(2) == 0 ? useKeys(widget) : usePointer(widget);
}

void Monkey::usePointer(QWidget& widget) {
  // Rows and links gather at the top left.
  const auto anyPoint = [&] {
    return QPoint(below(1 + below(widget.width())), below(1 + below(widget.height())));
  };
  const QPointer<QWindow> surface = widget.window()->windowHandle();
  const QPoint point = anyPoint();
  const QPoint at = widget.mapTo(widget.window(), point);
  const QPoint to = widget.mapTo(widget.window(), anyPoint());
  const Qt::KeyboardModifiers modifiers = anyOf(kModifiers);
  const int roll = below(10);
  if (roll == 0) {
    QHelpEvent help(QEvent::ToolTip, point, widget.mapToGlobal(point));
    QApplication::sendEvent(&widget, &help);
    return QToolTip::hideText();
  }
  if (roll == 1) {
    QWheelEvent wheel(point, widget.mapToGlobal(point), {}, {0, 120 * (below(9) - 4)}, {},
                      modifiers, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&widget, &wheel);
    return;
  }
  // Dragging a panel by its title needs a window manager.
  const QWidget* under = widget.window()->childAt(at);
  const bool drags = roll == 2 && under && under->objectName() != "header";
  const Qt::MouseButton button = roll == 3 ? Qt::RightButton : Qt::LeftButton;
  if (roll == 4) return QTest::mouseDClick(surface, button, modifiers, at);
  QTest::mousePress(surface, button, modifiers, at);
  if (surface && drags) QTest::mouseMove(surface, to);
  if (surface) QTest::mouseRelease(surface, button, modifiers, drags ? to : at);
}

void Monkey::useKeys(QWidget& widget) {
  const QPointer target(&widget);
  widget.activateWindow();
  widget.setFocus();
  const bool types = widget.testAttribute(Qt::WA_InputMethodEnabled) && below(4) > 0;
  if (types) {
    QTest::keyClick(&widget, Qt::Key_A, Qt::ControlModifier);
    QInputMethodEvent text;
    text.setCommitString(anyOf(kWords));
    note("types " + text.commitString());
    QApplication::sendEvent(&widget, &text);
    return QTest::keyClick(&widget, Qt::Key_Return);
  }
  for (int count = 1 + below(3); count > 0 && target && target->isVisible(); --count)
    QTest::keyClick(target, anyOf(kKeys), anyOf(kModifiers));
}

void Monkey::answer() {
  if (QWidget* popup = QApplication::activePopupWidget()) {
    for (int count = below(6); count > 0; --count) QTest::keyClick(popup, Qt::Key_Down);
    return QTest::keyClick(popup, below(4) > 0 ? Qt::Key_Return : Qt::Key_Escape);
  }
  auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
  if (!dialog || dialog == inHand_) return;
  const QScopedValueRollback holding(inHand_, dialog);
  note("answers " + dialog->windowTitle());
  if (auto* files = qobject_cast<QFileDialog*>(dialog)) return answer(*files);
  if (const auto* box = qobject_cast<QMessageBox*>(dialog)) {
    for (const auto agreeing : {QMessageBox::Discard, QMessageBox::Yes}) {
      if (isAgreeable_ && box->button(agreeing)) return box->button(agreeing)->click();
    }
    return anyOf(box->buttons())->click();
  }
  below(8) > 0 ? useAnyWidget(*dialog) : dialog->reject();
}

/// By typing alone, since clicks in a file dialog can rename and delete.
void Monkey::answer(QFileDialog& dialog) {
  if (below(5) == 0) return dialog.reject();
  const QStringList patterns = anyOf(dialog.nameFilters()).section('(', 1).chopped(1).split(' ');
  const QString name = dialog.fileMode() == QFileDialog::Directory ? "resources/examples/samples"
                       : dialog.acceptMode() == QFileDialog::AcceptOpen
                           ? anyFile(patterns)
                           : QString("saved %1").arg(below(3)) + anyOf(patterns).mid(1);
  note("types " + name);
  auto& field = find<QLineEdit>(dialog, "fileNameEdit");
  find<QListView>(dialog, "listView").clearSelection();
  field.setText(toQt(folder_.path()) + '/' + name);
  QTest::keyClick(&field, Qt::Key_Return);
}

void Monkey::calmDown() {
  waitUntil([this] {
    const auto isCalm = [this] {
      return window_->document().isIdle() && !QApplication::activeModalWidget() &&
             !QApplication::activePopupWidget();
    };
    if (QTest::qWaitFor(isCalm, 100)) return true;
    window_->document().stop();
    return false;
  });
  settle(document());
}

}  // namespace cs::test

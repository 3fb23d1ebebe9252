#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>

#include <QAbstractItemView>
#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenu>
#include <QMessageBox>
#include <QSettings>
#include <QTextBlock>
#include <QToolBar>
#include <QToolButton>
#include <filesystem>

#include "core/python/scripting.h"
#include "tests/support/temp_folder.h"
#include "tests/window/support.h"
#include "widgets/python/console_input.h"
#include "widgets/python/console_output.h"
#include "widgets/python/console_panel.h"
#include "widgets/python/script_panel.h"

namespace cs::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using Phase = RunStatus::Phase;

/// A script whose hook runs `body`, on line 4, after each ADD. The first is operator 3.
std::string afterAdd(const std::string& body) {
  return "import circlescope as cs, sys\n@cs.after('ADD')\ndef hook(op):\n    " + body + "\n";
}

class PythonPanels : public testing::Test {
 protected:
  PythonPanels() {
    window_.addDockWidget(Qt::TopDockWidgetArea, &script_);
    window_.addDockWidget(Qt::BottomDockWidgetArea, &console_);
    QObject::connect(&console_, &ConsolePanel::sourceRequested, &script_, &ScriptPanel::showSource);
    window_.resize(1000, 700);
    window_.show();
    perform(document_, [](Session& s) { s.open(resource("examples/digits_f32.tflite")); });
  }
  ~PythonPanels() override { QSettings().remove("console"); }

  /// \n is Enter and \t is Tab.
  static void type(QWidget& widget, std::string_view keys) {
    for (const char c : keys) {
      QWidget* target =
          QApplication::activePopupWidget() ? QApplication::activePopupWidget() : &widget;
      if (c == '\n' || c == '\t') {
        QTest::keyClick(target, c == '\n' ? Qt::Key_Return : Qt::Key_Tab);
      } else {
        QTest::keyClick(target, c);
      }
    }
  }

  void enter(std::string_view keys) {
    type(input_, keys);
    settle(document_);
  }

  void click(const char* action) {
    QTest::mouseClick(find<QToolBar>(script_).widgetForAction(&find<QAction>(script_, action)),
                      Qt::LeftButton);
    settle(document_);
  }

  void attach(const std::string& source) {
    perform(document_,
            [path = folder_.write("Probe.py", source)](Session& s) { s.attachHooks(path); });
  }

  void startRun() {
    document_.post([](Session& session) { session.resume({}); });
  }

  const RunStatus& run() {
    startRun();
    settle(document_);
    return document_.state().run;
  }

  void waitForOutput(const QString& text) {
    waitUntil([&] { return output_.toPlainText().contains(text); });
  }

  std::string output() const { return output_.toPlainText().toStdString(); }
  std::string problem() {
    const QLabel& label = find<QLabel>(script_, "problem");
    return label.isVisible() ? label.text().toStdString() : "";
  }

  TempFolder folder_;
  Document document_{makePython};
  QMainWindow window_;
  ConsolePanel console_{document_};
  ScriptPanel script_{document_};
  ConsoleInput& input_ = find<ConsoleInput>(console_);
  ConsoleOutput& output_ = find<ConsoleOutput>(console_);
  CodeEdit& editor_ = static_cast<CodeEdit&>(find<QPlainTextEdit>(script_));
};

TEST_F(PythonPanels, TheConsoleOpensForWhatAHookPrints) {
  script_.hide();
  console_.hide();
  attach(afterAdd("print('<b>', op.name); op.publish('size', op.output.raw.size)"));
  run();
  EXPECT_TRUE(console_.isVisible());
  EXPECT_EQ(output(), "<b> block1/add\n<b> block2/add\n");
  EXPECT_EQ(document_.state().metrics.at("size")->at({0, 3}), 8 * 8 * 8);
}

TEST_F(PythonPanels, TheConsoleWorksWhileAHookHasPaused) {
  attach(afterAdd("op.pause('look')"));
  EXPECT_EQ(run().stop.message, "look");
  enter("model.selection.name, model.selection.output.raw.shape\n");
  EXPECT_THAT(output(), EndsWith("\n('block1/add', (1, 8, 8, 8))\n"));

  enter("model.step()\n");
  EXPECT_EQ(document_.state().run.position, 5);
  enter("model.step(); model.select(model.operators[1])\n");
  EXPECT_EQ(document_.selection(), Selection::of(NodeRef{0, 1}));

  Value shown;
  QObject::connect(&document_, &Document::valueShown,
                   [&](const QString&, const Value& value) { shown = value; });
  enter("model.show(np.arange(6).reshape(2, 3).T)\n");
  ASSERT_TRUE(shown);
  EXPECT_EQ(shown.shape(), (Shape{3, 2}));
  EXPECT_EQ(shown.as<int64_t>()[1], 3);
}

TEST_F(PythonPanels, BlocksTakeSeveralLinesAndComeBackFromTheHistory) {
  enter("for i in range(2):\nprint(i)\n");
  EXPECT_EQ(output(), "");
  enter("\n");
  enter("7\ndraft");
  EXPECT_EQ(output(), ">>> for i in range(2):\n...     print(i)\n0\n1\n>>> 7\n7\n");
  QTest::keyClick(&input_, Qt::Key_Up);
  EXPECT_EQ(input_.source(), "7");
  QTest::keyClick(&input_, Qt::Key_Down);
  EXPECT_EQ(input_.source(), "draft");

  ConsoleInput nextTime;
  QTest::keyClick(&nextTime, Qt::Key_Up);
  QTest::keyClick(&nextTime, Qt::Key_Up);
  EXPECT_EQ(nextTime.source(), "for i in range(2):\n    print(i)");
}

TEST_F(PythonPanels, TabCompletes) {
  input_.setFocus();
  enter("mod\t");
  enter(".ste\t");
  EXPECT_EQ(input_.source(), "model.step");
  ASSERT_NE(QApplication::activePopupWidget(), nullptr);
  enter("_o\n");
  EXPECT_EQ(input_.source(), "model.step_out");
  EXPECT_EQ(output(), "");
}

TEST_F(PythonPanels, CtrlCEndsAnEndlessCommand) {
  type(input_, "while not print('again'): _ = model.run()\n");
  waitForOutput("\nagain");
  QTest::keyClick(&input_, Qt::Key_C, Qt::ControlModifier);
  settle(document_);
  EXPECT_THAT(output(), EndsWith("KeyboardInterrupt\n"));
  enter("6 * 7\n");
  EXPECT_THAT(output(), EndsWith("\n42\n"));
}

TEST_F(PythonPanels, ATracebackLeadsToItsLineAndTheFixedScriptGoesOn) {
  for (const char* fault : {"1 / 0", "sys.exit()"}) {
    document_.stop();
    output_.clearAll();
    attach(afterAdd(fault));
    EXPECT_EQ(run().current(), (NodeRef{0, 3}));
    EXPECT_THAT(problem(), testing::StartsWith("Line 4: "));

    script_.hide();
    editor_.moveCursor(QTextCursor::Start);
    QTextCursor link = output_.document()->find("line 4");
    link.setPosition(link.selectionStart());
    QTest::mouseClick(output_.viewport(), Qt::LeftButton, {}, output_.cursorRect(link).center());
    EXPECT_TRUE(script_.isVisible());
    EXPECT_EQ(editor_.textCursor().blockNumber(), 3);

    QTest::keyClick(&editor_, Qt::Key_End, Qt::ShiftModifier);
    type(editor_, "\b\tprint('fixed')");
    QTest::keyClick(&editor_, Qt::Key_S, Qt::ControlModifier);
    EXPECT_EQ(run().phase, Phase::Finished);
    EXPECT_THAT(output(), EndsWith("\nfixed\nfixed\n"));
    EXPECT_EQ(problem(), "");
    perform(document_, [](Session& session) { session.attachHooks({}); });
    folder_.write("Probe.py", "");
    waitUntil([&] { return editor_.source().isEmpty(); });
  }
}

TEST_F(PythonPanels, PauseEndsAnEndlessFloodWithItsTraceback) {
  attach(afterAdd("while True: print('\\n' * 999, end='x' * 5000)"));
  startRun();
  waitForOutput("left out");
  document_.pause();
  settle(document_);
  EXPECT_EQ(document_.state().run.current(), (NodeRef{0, 3}));
  EXPECT_THAT(output(), HasSubstr("\nTraceback"));
  EXPECT_THAT(output(), EndsWith("KeyboardInterrupt\n"));
  EXPECT_LE(output_.blockCount(), 5000);
}

TEST_F(PythonPanels, AnArrayOutlivesItsModel) {
  enter("(kept,) = model.run(); op = model.operators[0]\n");
  perform(document_, [](Session& s) { s.open(resource("examples/digits_int8.tflite")); });
  enter("round(kept.sum()), op.inputs[1].raw.dtype.name, model.inputs[0].dtype\n");
  EXPECT_THAT(output(), EndsWith("\n(1, 'float32', 'int8')\n"));
}

TEST_F(PythonPanels, AScriptSavedByAnotherEditorReloads) {
  attach(afterAdd("print('first')"));
  std::filesystem::rename(folder_.write("new.tmp", afterAdd("print(")), folder_ / "Probe.py");
  waitForOutput("SyntaxError");
  settle(document_);
  EXPECT_THAT(problem(), testing::StartsWith("Line 4: SyntaxError"));
  run();
  EXPECT_THAT(output(), EndsWith("first\nfirst\n"));

  script_.hide();
  folder_.write("Probe.py", "print('loaded')\r\n" + afterAdd("print('second')"));
  waitForOutput("loaded");
  run();
  EXPECT_THAT(output(), EndsWith("second\nsecond\n"));
  waitUntil([&] { return editor_.source().startsWith("print('loaded')\nimport"); });
}

TEST_F(PythonPanels, AFaultSavedInTheEditorIsShownThereAndLeavesTheConsoleClosed) {
  attach(afterAdd("pass"));
  console_.hide();
  editor_.setFocus();
  type(editor_, ")");
  click("save");
  EXPECT_THAT(problem(), testing::StartsWith("Line 1: SyntaxError"));
  EXPECT_FALSE(console_.isVisible());
}

TEST_F(PythonPanels, UnsavedEditsSurviveAChangeOnDisk) {
  script_.showSource(QString::fromStdString(folder_.write("Probe.py", "a = 1\r\n")), 1);
  type(editor_, "# mine\n");
  folder_.write("Probe.py", "a = 2\r\n");
  waitUntil([&] { return !problem().empty(); });
  EXPECT_EQ(editor_.source(), "# mine\na = 1\n");
  click("save");
  EXPECT_EQ(contentOf(folder_ / "Probe.py"), "# mine\r\na = 1\r\n");

  type(editor_, "x");
  QTimer::singleShot(0, [&] { QTest::keyClick(&find<QMessageBox>(script_), Qt::Key_Escape); });
  EXPECT_FALSE(script_.settleEdits());
  click("revert");
  EXPECT_EQ(editor_.source(), "# mine\na = 1\n");
}

TEST_F(PythonPanels, OpeningAScriptRunsNothingUntilItIsAttached) {
  const std::string path = folder_.write("Probe.py", "print('ran')\n" + afterAdd("pass"));
  script_.showSource(QString::fromStdString(path), 1);
  run();
  EXPECT_EQ(output(), "");
  EXPECT_FALSE(editor_.document()->firstBlock().layout()->formats().empty());
  click("attach");
  EXPECT_EQ(output(), "ran\n");
  EXPECT_EQ(document_.state().hooksPath, path);
  click("attach");
  EXPECT_EQ(document_.state().hooksPath, "");

  script_.showSource(QString::fromStdString(folder_.write("Latin.py", "# \xe9t\xe9\n")), 1);
  EXPECT_THAT(problem(), HasSubstr("not UTF-8"));
}

TEST_F(PythonPanels, EachTemplateAttachesUnderAnyName) {
  const QList<QAction*> templates = find<QMenu>(script_, "templates").actions();
  ASSERT_EQ(templates.size(), 5);
  for (qsizetype i = 0; i < templates.size(); ++i) {
    const std::string path = folder_ / ("내 script " + std::to_string(i));
    templates[i]->trigger();
    auto& name = find<QLineEdit>(*QApplication::activeModalWidget(), "fileNameEdit");
    name.setText(QString::fromStdString(path));
    QTest::keyClick(&name, Qt::Key_Return);
    settle(document_);
    EXPECT_EQ(document_.state().hooksPath, path + ".py");
  }
  EXPECT_THAT(output(), Not(HasSubstr("Error")));
}

TEST(PythonDocument, ClosingEndsAnEndlessLoop) {
  const TempFolder folder;
  const std::string source = "with open('" + folder / "log" +
                             "', 'w') as log:\n"
                             "  log.write('closed')\n"
                             "  print()\n"
                             "  while True: pass";
  {
    Document document(makePython);
    bool isInLoop = false;
    QObject::connect(&document, &Document::printed, [&] { isInLoop = true; });
    document.post([source](Session& session) { runInConsole(session, source); });
    waitUntil([&] { return isInLoop; });
    EXPECT_EQ(contentOf(folder / "log"), "");
  }
  waitUntil([&] { return contentOf(folder / "log") == "closed"; });
}

}  // namespace
}  // namespace cs::test

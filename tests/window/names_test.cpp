#include <QAbstractButton>
#include <QAbstractItemView>
#include <QClipboard>
#include <QDockWidget>
#include <QFileDialog>
#include <QLabel>
#include <QMenu>
#include <QStatusBar>
#include <QTextDocument>
#include <QTextEdit>
#include <QToolTip>
#include <QXmlStreamReader>
#include <filesystem>

#include "core/format/model_file.h"
#include "tests/support/model_builder.h"
#include "tests/support/sample_models.h"
#include "tests/support/values.h"
#include "tests/window/window_fixture.h"
#include "widgets/text.h"
#include "widgets/timeline_bar.h"

namespace cs::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

/// Taken for markup, it leaves a picture in the text.
constexpr auto kMarkup = "<img src=x>";

std::string hostile(const std::string& name) { return std::string("=") + kMarkup + "&/../" + name; }

ModelPtr makeHostileModel() {
  Model model = *makeLoop(5);
  for (Graph& graph : model.graphs) {
    graph.name = hostile(graph.name);
    for (Tensor& tensor : graph.tensors) tensor.name = hostile(tensor.name);
  }
  model.description = hostile("description");
  model.signatures = {{hostile("whole"), 0}, {hostile("once"), 2}};
  model.graphs[0].nodes[2].code = Op::Custom;
  model.graphs[0].nodes[2].customCode = hostile("operator");
  return std::make_shared<Model>(model);
}

class Names : public WindowFixture {
 protected:
  /// As Qt would show it.
  void read(const QString& text, Qt::TextFormat format = Qt::AutoText) {
    if (!text.contains("img")) return;
    QTextDocument shown;
    const bool isRich =
        format == Qt::RichText || (format == Qt::AutoText && Qt::mightBeRichText(text));
    isRich ? shown.setHtml(text) : shown.setPlainText(text);
    EXPECT_FALSE(shown.toRawText().contains(QChar::ObjectReplacementCharacter))
        << text.toStdString();
    if (shown.toPlainText().contains(kMarkup)) seen.insert(shown.toPlainText());
  }

  void readToolTips(const QAbstractItemModel& model, const QModelIndex& parent = {}) {
    for (int row = 0; row < model.rowCount(parent); ++row) {
      for (int column = 0; model.hasIndex(row, column, parent); ++column)
        read(model.index(row, column, parent).data(Qt::ToolTipRole).toString());
      readToolTips(model, model.index(row, 0, parent));
    }
  }

  void readToolTipAt(QWidget& widget, QPoint point) {
    QHelpEvent help(QEvent::ToolTip, point, widget.mapToGlobal(point));
    QApplication::sendEvent(&widget, &help);
    read(QToolTip::text());
  }

  void readAll(const QWidget& root) {
    for (const QAction* action : root.findChildren<QAction*>()) {
      if (action->toolTip() != action->iconText()) read(action->toolTip());
    }
    for (const QWidget* widget : root.findChildren<QWidget*>()) {
      read(widget->toolTip());
      if (const auto* label = qobject_cast<const QLabel*>(widget))
        read(label->text(), label->textFormat());
      if (const auto* page = qobject_cast<const QTextEdit*>(widget))
        read(page->toHtml(), Qt::RichText);
      const auto* list = qobject_cast<const QAbstractItemView*>(widget);
      if (list && list->model()) readToolTips(*list->model());
    }
  }

  void readEveryPanel() {
    for (const QDockWidget* panel : window.findChildren<QDockWidget*>()) {
      auto& entry = find<QAction>(window, panel->windowTitle().section(" (", 0, 0));
      entry.trigger();
      settle(document);
      readAll(*panel);
    }
    readAll(window);
  }

  /// What a save dialog proposes, from the folder that it is in.
  std::string suggestionOf(const QString& entry) {
    QString path;
    answer([&](QDialog& dialog) {
      path = dynamic_cast<QFileDialog&>(dialog).selectedFiles().value(0);
      dialog.reject();
    });
    choose(entry);
    return std::filesystem::path(path.toStdString()).lexically_relative(folder.path());
  }

  std::string copied() {
    view().setFocus();
    press(Qt::Key_C, Qt::ControlModifier);
    return QGuiApplication::clipboard()->text().toStdString();
  }

  QSet<QString> seen;
};

TEST_F(Names, MarkupStaysTextInEveryLabelAndToolTip) {
  const std::string path = open(makeHostileModel(), std::string(kMarkup) + ".tflite");
  EXPECT_THAT(window.windowTitle().toStdString(), StartsWith(kMarkup));
  readEveryPanel();

  drop(folder.write(std::string(kMarkup) + ".txt", "1"));
  answer([&](QDialog& dialog) {
    readAll(dialog);
    dynamic_cast<QMessageBox&>(dialog).done(QMessageBox::Yes);
  });
  drop(folder.write(std::string(kMarkup) + ".py",
                    "import circlescope as cs\n@cs.after\ndef hook(op):\n  op.publish(op.name, 1)\n"
                    "  if op.opcode == 'MUL': op.pause(op.name)\n"));
  clickOperator(0);
  answer([&](QDialog& dialog) {
    readAll(dialog);
    dialog.accept();
  });
  choose("Edit Breakpoint");
  // To the breakpoint, to the hook's pause inside the loop, and to the operator with no kernel.
  for (const char* stop : {"Breakpoint", "Hook", "Failed"}) {
    if (stop[0] == 'F') choose("Detach Hooks");
    choose("Run");
    EXPECT_THAT(textOf("stack"), HasSubstr(stop));
    find<QAbstractButton>(window, "pin").click();
    readEveryPanel();
    readToolTipAt(*view().viewport(), positionOf(0));
    readToolTipAt(find<TimelineTrack>(window), {5, 5});
  }
  answerWithFile(path);
  choose("Compare with");
  readEveryPanel();
  EXPECT_GT(seen.size(), 20);
}

TEST_F(Names, ExportsAndCopiesHoldNoMarkupNoFormulaAndNoPath) {
  open(makeHostileModel());
  choose("Show Names");
  answerWithFile(folder / "graph.svg");
  choose("Export Picture");
  QXmlStreamReader svg(QByteArray::fromStdString(contentOf(folder / "graph.svg")));
  QString text;
  while (!svg.atEnd()) {
    EXPECT_FALSE(svg.readNext() == QXmlStreamReader::StartElement && svg.name() == u"img");
    text += svg.text();
  }
  EXPECT_FALSE(svg.hasError());
  EXPECT_TRUE(text.contains(kMarkup));

  ModelBuilder b;
  b.output(b.constant(strings({1}, {"=1+1"}), hostile("words")));
  open(b.build());
  document.select(Selection::of(TensorRef{0, 0}));
  settle(document);
  EXPECT_EQ(copied(), "'" + hostile("words"));
  EXPECT_EQ(suggestionOf("Export…"), "__img_src_x______words.npy");
  find<QWidget>(window, "grid").setFocus();
  press(Qt::Key_Home);
  press(Qt::Key_C, Qt::ControlModifier);
  EXPECT_EQ(QGuiApplication::clipboard()->text(), "'=1+1");
}

TEST_F(Names, PathsMayHoldSpacesAndKoreanLetters) {
  const std::string place = "내 모델 #1 & 100%/";
  std::filesystem::create_directory(folder / place);
  open(makeFloatChain(), place + "첫 모델.tflite");
  EXPECT_EQ(suggestionOf("Save As"), place + "첫 모델.tflite");
  answerWithFile(folder / (place + "둘째 모델"));
  choose("Save As");
  const std::string saved = folder / (place + "둘째 모델.tflite");
  EXPECT_EQ(window.statusBar()->currentMessage().toStdString(), "Saved " + saved);
  answerWithFile(folder.write(place + "입력 값.txt", "4 9"));
  choose("Open Input");
  EXPECT_EQ(textOf("sources"), "Input: 입력 값.txt");
  answerWithFile(folder.write(place + "내 훅.py",
                              "import circlescope as cs\n@cs.on_run_end\ndef end(): print('끝')"));
  choose("Attach Hooks");
  answerWithFile(folder / (place + "작업 공간"));
  choose("Save Workspace");

  choose("Detach Hooks");
  open(makeLoop(1));
  Q_EMIT find<QMenu>(window, "recent").aboutToShow();
  answerWithButton(QMessageBox::Yes);
  choose(toQt(folder / (place + "작업 공간.circlescope")).remove('&'));
  press(Qt::Key_F5);
  EXPECT_EQ(state().path, saved);
  EXPECT_THAT(valueOf("root"), testing::ElementsAre(2, 3));
  EXPECT_THAT(textIn("console"), HasSubstr("끝"));

  saveModel(*makeLoop(1), saved);
  waitUntil([&] { return textOf("banner") == "둘째 모델.tflite has changed on disk."; });
}

}  // namespace
}  // namespace cs::test

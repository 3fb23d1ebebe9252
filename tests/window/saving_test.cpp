// That the window loses neither a file nor an edit.

#include <QAction>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <filesystem>
#include <future>

#include "app/window/files.h"
#include "core/format/model_file.h"
#include "core/format/one_tables.h"
#include "core/passes/hand_edits.h"
#include "tests/support/model_bytes.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"
#include "widgets/python/script_panel.h"
#include "widgets/text.h"

namespace cs::test {
namespace {

using testing::HasSubstr;

void rename(Document& document) {
  perform(document, [](Session& session) {
    session.apply(renameTensor(session.facts().model(), {0, 0}, "renamed"), "Rename x");
  });
}

bool isRenamed(const Model& model) { return model.graphs[0].tensors[0].name == "renamed"; }

class Saving : public WindowFixture {
 protected:
  void clickButton(const QString& text) {
    for (QPushButton* button : window.findChildren<QPushButton*>()) {
      if (button->isVisible() && button->text() == text) return click(*button);
    }
    FAIL() << "no button says " << text.toStdString();
  }

  /// Another window, which goes without being closed, as if it were killed.
  void inKilledWindow(const std::function<void(MainWindow&)>& work) {
    MainWindow other(toQt(resource("")));
    other.guardEdits(recovery);
    other.files().open(toQt(path));
    settle(other.document());
    work(other);
    settle(other.document());
  }

  bool hasCopies() const { return !std::filesystem::is_empty(recovery.toStdString()); }

  const std::string path = folder.write("model.tflite", bytesOf(*makeFloatChain()));
  const QString recovery = toQt(folder / "recovery");
};

TEST_F(Saving, AsksBeforeItReplacesBytesThatItCannotAccountFor) {
  const std::string original = contentOf(path) + "trailer";
  drop(folder.write("model.tflite", original));
  rename(document);
  answer([](QDialog& dialog) {
    EXPECT_THAT(dynamic_cast<QMessageBox&>(dialog).text().toStdString(), HasSubstr("7 bytes"));
    dialog.reject();
  });
  press(Qt::Key_S, Qt::ControlModifier);
  EXPECT_EQ(contentOf(path), original);
  answerWithButton(QMessageBox::Save);
  press(Qt::Key_S, Qt::ControlModifier);
  EXPECT_TRUE(isRenamed(loadModel(path)));
}

TEST_F(Saving, OffersToLeaveOutTheOriginTables) {
  drop(path);
  rename(document);
  press(Qt::Key_S, Qt::ControlModifier);
  EXPECT_NE(loadModel(path).findMetadata(kSourceTable), nullptr);
  EXPECT_THAT(textOf("banner"), HasSubstr("origin tables"));
  clickButton("Save Without Them");
  EXPECT_TRUE(loadModel(path).metadata.empty());
  EXPECT_EQ(textOf("banner"), "");

  choose("Save with Origin Tables");
  answerWithFile(folder / "other.tflite");
  choose("Save As");
  EXPECT_TRUE(loadModel(folder / "other.tflite").metadata.empty());
}

TEST_F(Saving, WorksWhileTheSessionIsBlocked) {
  drop(path);
  rename(document);
  std::promise<void> release;
  document.post([blocked = release.get_future().share()](Session&) { blocked.wait(); });
  find<QAction>(window, "Save").trigger();
  waitUntil([&] { return !window.isWindowModified(); });
  EXPECT_TRUE(isRenamed(loadModel(path)));
  release.set_value();
  settle(document);
  EXPECT_FALSE(state().isModified());
}

TEST_F(Saving, ACutDoesNotReplaceItsModel) {
  drop(path);
  const std::string original = contentOf(path);
  clickOperator(1);
  std::filesystem::create_symlink(path, folder / "cut.inputs.npz");
  answerWithFile(folder / "cut.tflite");
  choose("Cut Out");
  EXPECT_THAT(textOf("banner"), HasSubstr("would replace the model"));
  EXPECT_EQ(contentOf(path), original);
}

TEST_F(Saving, EditsAreOfferedAgainAfterAKill) {
  inKilledWindow([](MainWindow& other) { rename(other.document()); });
  window.guardEdits(recovery);
  drop(path);
  EXPECT_THAT(textOf("recovery"), testing::AllOf(HasSubstr("model.tflite"), HasSubstr("Rename x")));
  clickButton("Restore");
  EXPECT_TRUE(isRenamed(document.facts()->model()));
  EXPECT_TRUE(window.isWindowModified());
  EXPECT_EQ(textOf("recovery"), "");
  EXPECT_FALSE(isRenamed(loadModel(path)));
  EXPECT_TRUE(hasCopies());

  press(Qt::Key_S, Qt::ControlModifier);
  EXPECT_TRUE(isRenamed(loadModel(path)));
  EXPECT_FALSE(hasCopies());
}

TEST_F(Saving, RestoredEditsDoNotReplaceANewerFileUnasked) {
  inKilledWindow([](MainWindow& other) { rename(other.document()); });
  using namespace std::chrono_literals;
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) + 1h);
  window.guardEdits(recovery);
  EXPECT_THAT(textOf("recovery"), HasSubstr("The file has changed since"));
  clickButton("Restore");
  answerWithButton(QMessageBox::Cancel);
  press(Qt::Key_S, Qt::ControlModifier);
  EXPECT_FALSE(isRenamed(loadModel(path)));
}

TEST_F(Saving, EditsThatAreGivenUpOrStillOpenAreNotOffered) {
  inKilledWindow([](MainWindow& other) {
    rename(other.document());
    perform(other.document(), [](Session& session) { session.goToVersion(0); });
  });
  inKilledWindow([&](MainWindow& other) {
    rename(other.document());
    window.guardEdits(recovery);
    EXPECT_EQ(textOf("recovery"), "");
    answerWithButton(QMessageBox::Discard);
    other.close();
  });
  EXPECT_FALSE(hasCopies());
}

TEST_F(Saving, AnOfferCanBeDiscarded) {
  inKilledWindow([](MainWindow& other) { rename(other.document()); });
  window.guardEdits(recovery);
  clickButton("Discard");
  EXPECT_EQ(textOf("recovery"), "");
  EXPECT_FALSE(hasCopies());
}

TEST_F(Saving, AScriptsEditsAreOfferedToo) {
  const std::string script = folder.write("Probe.py", "b = 2\n");
  inKilledWindow([&](MainWindow& other) {
    auto& panel = find<ScriptPanel>(other);
    panel.showSource(toQt(script), 1);
    find<QPlainTextEdit>(panel).insertPlainText("a = 1\n");
  });
  window.guardEdits(recovery);
  EXPECT_THAT(textOf("recovery"), HasSubstr("Probe.py"));
  clickButton("Restore");
  EXPECT_EQ(find<ScriptPanel>(window).draft(), "a = 1\nb = 2\n");
  EXPECT_EQ(contentOf(script), "b = 2\n");
  EXPECT_EQ(state().hooksPath, "");
}

}  // namespace
}  // namespace cs::test

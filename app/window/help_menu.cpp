#include <QApplication>
#include <QFileInfo>
#include <QMainWindow>
#include <QMessageBox>

#include "app/window/command_palette.h"
#include "app/window/files.h"
#include "app/window/manual_window.h"
#include "app/window/menus.h"
#include "widgets/text.h"

namespace cs {
namespace {

/// Opens an example, and compares it with another.
auto comparing(Files& files, const char* model, const char* reference) {
  return [=, &files] {
    files.openExample(model, [reference](Session& session) {
      const QFileInfo opened(toQt(session.state().path));
      session.askForComparison({(opened.path() + '/' + reference).toStdString()});
    });
  };
}

auto running(Files& files, const char* model, Goal::Kind goal) {
  return [=, &files] {
    files.openExample(model, [goal](Session& session) { session.resume({goal}); });
  };
}

}  // namespace

QMenu* addHelpActions(QMenu* menu, Actions& actions, QMainWindow& window, Files& files,
                      const QString& manual) {
  const auto add = [&](QMenu* to, const char* text, const QKeySequence& key,
                       std::function<void()> perform) {
    actions.add(to, text, key, std::move(perform), Actions::always);
  };
  auto* pages = new ManualWindow(manual, window);
  add(menu, "Find a &Command…", Qt::CTRL | Qt::SHIFT | Qt::Key_P,
      [&window] { (new CommandPalette(*window.menuBar(), window))->open(); });
  add(menu, "&Help on This Panel", Qt::Key_F1,
      [pages, &window] { pages->open(ManualWindow::pageFor(window.focusWidget())); });
  add(menu, "Task &Guides", {}, [pages] { pages->open("guides.md"); });
  add(menu, "G&lossary", {}, [pages] { pages->open("glossary.md"); });
  menu->addSeparator();
  QMenu* tries = menu->addMenu("Things to &Try");
  add(tries, "Walk Through a Run", {}, running(files, "digits_int8.tflite", Goal::Kind::StepOver));
  add(tries, "Find What Ruined an int8 Model", {},
      comparing(files, "digits_int8_broken.tflite", "digits_f32.tflite"));
  add(tries, "Watch a Language Model Tell a Story", {},
      running(files, "stories.litertlm", Goal::Kind::End));
  add(tries, "Find Where a Language Model Diverges", {},
      comparing(files, "stories_broken.litertlm", "stories.litertlm"));
  menu->addSeparator();
  add(menu, "&About Circlescope", {}, [&window] {
    QMessageBox::about(
        &window, "About Circlescope",
        "<b>Circlescope " + QCoreApplication::applicationVersion() +
            "</b><p>An inspector and debugger for neural networks in Circle and TFLite files.");
  });
  return tries;
}

}  // namespace cs

#include <QApplication>
#include <QBuffer>
#include <QDir>
#include <QLoggingCategory>
#include <QScreen>
#include <QStandardPaths>
#include <QThreadPool>
#include <QTimer>
#include <csignal>
#include <filesystem>

#include "app/commands/commands.h"
#include "app/commands/qt_arguments.h"
#include "app/commands/run_arguments.h"
#include "app/window/files.h"
#include "app/window/main_window.h"
#include "core/base/atomic_file.h"
#include "widgets/graph/graph_page.h"
#include "widgets/text.h"

namespace cs {
namespace {

/// Until all that the window has been asked for is on screen.
void waitUntilSettled(const Document& document) {
  QEventLoop loop;
  QTimer timer;
  int idleRounds = 0;
  QObject::connect(&timer, &QTimer::timeout, &loop, [&] {
    idleRounds = document.isIdle() && !LatestJob::isAnyPending() ? idleRounds + 1 : 0;
    if (idleRounds == 3) loop.quit();
  });
  timer.start(2);
  loop.exec();
}

/// Where Qt cannot reach the display, it would abort.
void exitIfFatal(QtMsgType type, const QMessageLogContext&, const QString&) {
  if (type != QtFatalMsg) return;
  const QString display = qEnvironmentVariable("WAYLAND_DISPLAY", qEnvironmentVariable("DISPLAY"));
  const std::string message = fmt::format(
      "circlescope: the window cannot open on the display '{}', or Qt lacks its plugin for it; see "
      "--help for the commands that need none\n",
      printable(display.toStdString()));
  std::fputs(message.c_str(), stderr);
  std::_Exit(1);
}

class Window : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("model.tflite --input cat.jpg --run-to 12");
    arguments.example("compare int8.tflite float.tflite --input cat.jpg");
    arguments.optional("MODEL", "", path_,
                       "The model or workspace to open; without one, an example");
    arguments.section("Options of the window");
    arguments.optional("--hooks", "F.py", hooks_, "Attach a Python script's hooks");
    arguments.optional("--rules", "F.py", rules_,
                       "Load a Python file's rules into the Passes panel");
    arguments.optional("--run-to", "OPERATOR", runTo_,
                       "Pause before this operator: an index, or the name of its output");
    arguments.flag("--unfold", unfolds_, "Open every group of the graph");
    arguments.optional("--screenshot", "F.png", screenshot_,
                       "Save a picture of the window, and exit");
    inputs_.declare(arguments);
    inputs_.declarePrompt(arguments);
  }

  FileUses files() const override {
    return {.model = path_,
            .inputs = inputs_.request().files(),
            .script = hooks_,
            .outputs = {{screenshot_, {".png", ".jpg", ".jpeg"}}},
            .rules = rules_};
  }

  int run() override {
    const bool hasDisplay =
        std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                            [](const char* name) { return !qEnvironmentVariableIsEmpty(name); });
    require(hasDisplay || !screenshot_.empty(),
            "the window needs a display; see --help for the commands that need none");
    if (!hasDisplay) qputenv("QT_QPA_PLATFORM", "offscreen");
    // Qt's remarks would bury the one message of a failure.
    if (!screenshot_.empty()) QLoggingCategory::setFilterRules("*.warning=false");
    QtArguments words;
    // A closed terminal must not take unsaved edits with it.
    std::signal(SIGPIPE, SIG_IGN);
    const QtMessageHandler usual = qInstallMessageHandler(exitIfFatal);
    const QApplication application(words.count, &words.first);
    qInstallMessageHandler(usual);
    QApplication::setDesktopFileName("circlescope");
    QApplication::setOrganizationName("circlescope");
    QApplication::setApplicationVersion(CIRCLESCOPE_VERSION);
    const int status = runWindow();
    QThreadPool::globalInstance()->waitForDone();
    return status;
  }

 private:
  int runWindow() const {
    const QString share = QDir::cleanPath(QApplication::applicationDirPath() + "/../share");
    MainWindow window(share + "/circlescope", share + "/doc/circlescope");
    QString failure;
    QObject::connect(&window.document(), &Document::failed, &window, [&](const QString& message) {
      if (failure.isEmpty()) failure = message;
    });
    if (screenshot_.empty()) {
      const QSize room = window.screen()->availableSize() - QSize(40, 60);
      if (window.size().boundedTo(room) != window.size())
        window.setWindowState(Qt::WindowMaximized);
      window.restoreArrangement();
      if (path_.empty()) window.welcome();
      window.guardEdits(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) +
                        "/circlescope/recovery");
    }
    if (unfolds_) window.graph().view().source().setAllFolded(false);
    // In one command, so that nothing else is tried on a model that has not opened.
    const auto prepare = [*this](Session& session) { prepareRun(session); };
    path_.empty() ? window.files().openExample("digits_matmul.circle", prepare)
                  : window.files().open(toQt(path_), prepare);
    window.show();
    if (screenshot_.empty()) return QApplication::exec();

    waitUntilSettled(window.document());
    require(failure.isEmpty(), "{}", failure.toStdString());
    QBuffer picture;
    const bool isJpeg = extensionOf(screenshot_).starts_with(".jp");
    require(window.grab().save(&picture, isJpeg ? "JPEG" : "PNG", 85),
            "{}: the picture cannot be encoded", screenshot_);
    writeFile(screenshot_, asText(picture.data().constData(), picture.size()));
    return 0;
  }

  void prepareRun(Session& session) const {
    const InputRequest request = inputs_.request();
    const int64_t record = inputs_.record().value_or(0);
    if (request != InputRequest() || record != 0)
      withContext(session.state().path, [&] { session.setInputs(request, record); });
    if (!hooks_.empty()) session.attachHooks(hooks_);
    if (!rules_.empty()) session.loadRules(std::filesystem::absolute(rules_).lexically_normal());
    if (runTo_.empty()) return;
    session.resume({Goal::Kind::Operator, withContext(session.state().path, [&] {
                      return findOperator(session.facts().model(), runTo_);
                    })});
  }

  std::string path_;
  InputArguments inputs_;
  std::string hooks_;
  std::string rules_;
  std::string runTo_;
  std::string screenshot_;
  bool unfolds_ = false;
};

}  // namespace

std::unique_ptr<Command> windowCommand() { return std::make_unique<Window>(); }

}  // namespace cs

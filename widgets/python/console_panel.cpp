#include "widgets/python/console_panel.h"

#include <QPointer>
#include <QScrollBar>
#include <QToolButton>

#include "core/python/scripting.h"
#include "widgets/document.h"
#include "widgets/parts.h"
#include "widgets/python/console_input.h"
#include "widgets/python/console_output.h"
#include "widgets/text.h"

namespace cs {
namespace {

using Voice = ConsoleOutput::Voice;

QToolButton* makeButton(const QString& name, const QString& text, const QString& tip) {
  auto* button = new QToolButton;
  button->setObjectName(name);
  button->setText(text);
  button->setToolTip(tip);
  button->setAutoRaise(true);
  button->setFocusPolicy(Qt::NoFocus);
  return button;
}

}  // namespace

ConsolePanel::ConsolePanel(Document& document)
    : Panel("console", "Console"),
      document_(document),
      output_(new ConsoleOutput),
      input_(new ConsoleInput),
      interrupt_(makeButton("interrupt", "Interrupt", "Stop the command (Ctrl+C)")) {
  output_->setPlaceholderText(
      "What hooks print appears here. Below, try model.step(), model.selection or help(model).");
  input_->setPlaceholderText("Python, with model, cs and np. Tab completes.");
  QToolButton* clear = makeButton("clear", "Clear", "Clear the console");
  auto* rule = new QFrame;
  rule->setFrameStyle(QFrame::HLine | QFrame::Plain);
  rule->setForegroundRole(QPalette::Mid);
  rule->setFixedHeight(1);

  auto* prompt = new QHBoxLayout;
  prompt->addWidget(input_);
  prompt->addWidget(interrupt_, 0, Qt::AlignBottom);
  prompt->addWidget(clear, 0, Qt::AlignBottom);
  auto* content = new QWidget;
  content->setBackgroundRole(QPalette::Base);
  content->setAutoFillBackground(true);
  QVBoxLayout* layout = columnIn(content);
  layout->addWidget(output_, 1);
  layout->addWidget(rule);
  layout->addLayout(prompt);
  setContent(content);
  setFocusProxy(input_);
  countCommands(0);

  connect(clear, &QToolButton::clicked, output_, &ConsoleOutput::clearAll);
  connect(interrupt_, &QToolButton::clicked, &document, &Document::interrupt);
  connect(input_, &ConsoleInput::interruptWanted, &document, &Document::interrupt);
  connect(input_, &ConsoleInput::submitted, this, &ConsolePanel::execute);
  connect(input_, &ConsoleInput::completionWanted, this, &ConsolePanel::complete);
  connect(output_, &ConsoleOutput::linkClicked, this, &ConsolePanel::sourceRequested);
  connect(&document, &Document::printed, this, &ConsolePanel::print);
  connect(&document, &Document::hooksChanged, this, [this] { hasOpenedForOutput_ = false; });
}

void ConsolePanel::print(const QString& text, bool isError) {
  if (isError && text.startsWith("Traceback")) output_->endLine();
  output_->write(text, isError ? Voice::Error : Voice::Output);
  // Opening could take the place of the panel that the user is typing in.
  const auto* editor = qobject_cast<QPlainTextEdit*>(window()->focusWidget());
  if (editor && editor->isVisible()) return;
  const bool isNews = isError || !std::exchange(hasOpenedForOutput_, true);
  if (isNews && isHidden()) reveal();
}

void ConsolePanel::execute(const QString& source) {
  output_->endLine();
  output_->write(">>> " + QString(source).replace('\n', "\n... ") + '\n', Voice::Input);
  output_->verticalScrollBar()->triggerAction(QScrollBar::SliderToMaximum);
  countCommands(1);
  document_.post(
      [source = source.toStdString()](Session& session) { runInConsole(session, source); },
      "Running Python",
      [panel = QPointer(this)] {
        if (panel) panel->countCommands(-1);
      });
}

void ConsolePanel::complete(const QString& text) {
  document_.query(
      this,
      [input = input_, text](Session& session) -> std::function<void()> {
        QStringList words;
        for (const std::string& word : completeInConsole(session, text.toStdString()))
          words << toQt(word);
        return [=] { input->offerCompletions(text, words); };
      },
      this);
}

void ConsolePanel::countCommands(int change) {
  unfinishedCommands_ += change;
  interrupt_->setEnabled(unfinishedCommands_ > 0);
}

}  // namespace cs

#include "widgets/python/console_input.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QScrollBar>
#include <QSettings>
#include <QStringListModel>
#include <QTextBlock>

#include "core/python/source_text.h"

namespace cs {
namespace {

constexpr const char* kHistoryKey = "console/history";
constexpr int kLongestHistory = 200;
constexpr int kMostLinesShown = 8;

bool isEnter(int key) { return key == Qt::Key_Return || key == Qt::Key_Enter; }

}  // namespace

ConsoleInput::ConsoleInput()
    : completer_(new QCompleter(this)),
      history_(QSettings().value(kHistoryKey).toStringList()),
      recalled_(history_.size()) {
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  completer_->setModel(new QStringListModel(completer_));
  completer_->setWidget(this);
  completer_->popup()->setFont(font());
  connect(completer_, qOverload<const QString&>(&QCompleter::activated), this,
          &ConsoleInput::replaceWord);
  connect(this, &ConsoleInput::blockCountChanged, this, &ConsoleInput::fitHeight);
  fitHeight();
}

void ConsoleInput::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (!completer_->popup()->isVisible()) {
    if (!actOn(*event)) CodeEdit::keyPressEvent(event);
  } else if (isEnter(key) || key == Qt::Key_Tab || key == Qt::Key_Escape) {
    // The completer takes what is ignored here.
    event->ignore();
  } else {
    CodeEdit::keyPressEvent(event);
    showCompletions();
  }
}

bool ConsoleInput::actOn(const QKeyEvent& event) {
  const int key = event.key();
  const QTextCursor cursor = textCursor();
  const bool isPlain = (event.modifiers() & ~Qt::KeypadModifier) == Qt::NoModifier;
  const bool isAtLastLine = cursor.blockNumber() == blockCount() - 1;
  if (isEnter(key) && (event.modifiers() == Qt::ControlModifier ||
                       (isPlain && isAtLastLine && isCompleteInput(source().toStdU16String())))) {
    submit();
  } else if (key == Qt::Key_Up && isPlain && cursor.blockNumber() == 0) {
    recall(recalled_ - 1);
  } else if (key == Qt::Key_Down && isPlain && isAtLastLine) {
    recall(recalled_ + 1);
  } else if (key == Qt::Key_Tab && !cursor.hasSelection() &&
             !textBeforeCursor().trimmed().isEmpty()) {
    Q_EMIT completionWanted(textBeforeCursor());
  } else if (event.matches(QKeySequence::Copy) && !cursor.hasSelection()) {
    Q_EMIT interruptWanted();
  } else if (key == Qt::Key_Escape) {
    selectAll();
    textCursor().removeSelectedText();
  } else {
    return false;
  }
  return true;
}

void ConsoleInput::submit() {
  const QString text = source().trimmed();
  clear();
  if (text.isEmpty()) return;
  history_.removeAll(text);
  history_ = history_.mid(std::max<qsizetype>(history_.size() + 1 - kLongestHistory, 0)) << text;
  recalled_ = history_.size();
  QSettings().setValue(kHistoryKey, history_);
  Q_EMIT submitted(text);
}

void ConsoleInput::recall(qsizetype entry) {
  if (entry < 0 || entry > history_.size()) return;
  if (recalled_ == history_.size()) draft_ = source();
  recalled_ = entry;
  setPlainText(history_.value(entry, draft_));
  moveCursor(QTextCursor::End);
}

void ConsoleInput::fitHeight() {
  const int lines = std::min(blockCount(), kMostLinesShown);
  setVerticalScrollBarPolicy(blockCount() > lines ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff);
  setFixedHeight(
      qCeil(lines * qCeil(QFontMetricsF(font()).height()) + 2 * document()->documentMargin() + 2));
  if (blockCount() == lines) verticalScrollBar()->setValue(0);
}

QString ConsoleInput::textBeforeCursor() const {
  return textCursor().block().text().left(textCursor().positionInBlock());
}

QString ConsoleInput::wordBeforeCursor() const {
  const QString text = textBeforeCursor();
  const auto start = std::find_if(text.rbegin(), text.rend(),
                                  [](QChar c) { return !c.isLetterOrNumber() && c != '_'; });
  return text.last(start - text.rbegin());
}

void ConsoleInput::replaceWord(const QString& word) {
  QTextCursor cursor = textCursor();
  cursor.setPosition(cursor.position() - static_cast<int>(wordBeforeCursor().size()),
                     QTextCursor::KeepAnchor);
  cursor.insertText(word);
}

void ConsoleInput::offerCompletions(const QString& text, const QStringList& words) {
  if (words.isEmpty() || text != textBeforeCursor()) return;
  // Sorted words have in common what the first and the last have.
  const QString& first = words.first();
  replaceWord(first.left(std::ranges::mismatch(first, words.last()).in1 - first.begin()));
  if (words.size() == 1) return;
  static_cast<QStringListModel*>(completer_->model())->setStringList(words);
  wordStart_ = textCursor().position() - wordBeforeCursor().size();
  showCompletions();
}

void ConsoleInput::showCompletions() {
  QAbstractItemView* popup = completer_->popup();
  const QString word = wordBeforeCursor();
  if (textCursor().position() - word.size() != wordStart_) return popup->hide();
  completer_->setCompletionPrefix(word);
  QRect place = cursorRect().translated(viewport()->pos());
  place.translate(-fontMetrics().horizontalAdvance(word) - 4, 0);
  place.setWidth(popup->sizeHintForColumn(0) + popup->verticalScrollBar()->sizeHint().width() + 12);
  completer_->complete(place);
  popup->setCurrentIndex(popup->model()->index(0, 0));
}

}  // namespace cs

#pragma once

#include "widgets/python/code_edit.h"

class QCompleter;

namespace cs {

/// The console's prompt. It grows with its lines, and remembers its history between starts.
class ConsoleInput : public CodeEdit {
  Q_OBJECT

 public:
  ConsoleInput();

  /// The answer to `completionWanted`. It is dropped if the text has changed since.
  void offerCompletions(const QString& text, const QStringList& words);

 Q_SIGNALS:
  void submitted(const QString& source);
  /// With the line up to the cursor.
  void completionWanted(const QString& text);
  void interruptWanted();

 protected:
  QString marginText(int line) const override { return line == 0 ? ">>>" : "..."; }
  void keyPressEvent(QKeyEvent* event) override;

 private:
  /// Whether the key has a meaning of its own in a console.
  bool actOn(const QKeyEvent& event);
  void submit();
  void recall(qsizetype entry);
  void fitHeight();
  QString textBeforeCursor() const;
  QString wordBeforeCursor() const;
  void replaceWord(const QString& word);
  void showCompletions();

  QCompleter* completer_;
  /// The position of the word that the completer offers endings for.
  qsizetype wordStart_ = 0;
  QStringList history_;
  /// An index into the history, or its size for `draft_`.
  qsizetype recalled_;
  QString draft_;
};

}  // namespace cs

#pragma once

#include <QPlainTextEdit>

class QSyntaxHighlighter;

namespace cs {

/// A text field for Python: it highlights, indents, and has a margin with line numbers.
class CodeEdit : public QPlainTextEdit {
 public:
  CodeEdit();

  /// Unlike `toPlainText`, it keeps no-break spaces.
  QString source() const;
  /// Moves the cursor to a line, counted from 1, and marks it until the next edit.
  void markLine(int line);

 protected:
  /// For a line counted from 0. The last line's must be the widest.
  virtual QString marginText(int line) const { return QString::number(line + 1); }
  /// Starts a line that is indented like this one, or deeper after a colon.
  void insertIndentedLine();

  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void shiftLines(bool isInward);
  /// Whether there was only indentation before the cursor, of which it removed one level.
  bool removeIndent();
  void placeMargin();
  void paintMargin();

  QSyntaxHighlighter* highlighter_;
  QWidget* margin_;
};

}  // namespace cs

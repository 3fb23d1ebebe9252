#pragma once

#include <QPlainTextEdit>

namespace cs {

/// The last few thousand lines of the console, with a link for each file in a traceback.
class ConsoleOutput : public QPlainTextEdit {
  Q_OBJECT

 public:
  enum class Voice : uint8_t { Output, Error, Input };

  ConsoleOutput();

  void write(const QString& text, Voice voice);
  /// Unless the last line is empty.
  void endLine();
  void clearAll();

 Q_SIGNALS:
  void linkClicked(const QString& path, int line);

 protected:
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  /// A line, or a part of one.
  struct Piece {
    QString text;
    Voice voice;
  };

  void flush();
  QTextCharFormat formatOf(Voice voice, const QString& link = {}) const;
  void recolour();

  /// What has been written since the event loop last ran.
  std::vector<Piece> pending_;
  qsizetype column_ = 0;
};

}  // namespace cs

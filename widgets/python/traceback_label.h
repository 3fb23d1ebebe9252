#pragma once

#include <QLabel>

namespace cs {

/// The cause of a script's failure, with a link to its line, and the whole traceback as a tooltip.
class TracebackLabel : public QLabel {
  Q_OBJECT

 public:
  explicit TracebackLabel(const char* name);

  /// It takes no room while the message is empty.
  void say(const QString& message);

 Q_SIGNALS:
  void sourceRequested(const QString& path, int line);

 private:
  QString path_;
  int line_ = 0;
};

}  // namespace cs

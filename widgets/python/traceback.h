#pragma once

#include <QString>
#include <vector>

namespace cs {

/// A place that a Python traceback names.
struct TracebackFrame {
  QString path;
  int line;
  /// Where `"path", line 3` stands in the text.
  qsizetype start;
  qsizetype length;
};

/// Outermost first, and without those that are no file, such as "<console 1>".
std::vector<TracebackFrame> framesIn(const QString& text);

}  // namespace cs

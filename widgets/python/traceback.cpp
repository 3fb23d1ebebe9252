#include "widgets/python/traceback.h"

#include <QRegularExpression>

namespace cs {

std::vector<TracebackFrame> framesIn(const QString& text) {
  static const QRegularExpression pattern(R"re(^[ |]+File ("(/.{1,4096}?)", line (\d{1,9})))re",
                                          QRegularExpression::MultilineOption);
  std::vector<TracebackFrame> frames;
  for (const QRegularExpressionMatch& match : pattern.globalMatch(text)) {
    frames.push_back({match.captured(2), match.captured(3).toInt(), match.capturedStart(1),
                      match.capturedLength(1)});
  }
  return frames;
}

}  // namespace cs

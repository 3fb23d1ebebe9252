#include "widgets/python/traceback_label.h"

#include <QFileInfo>

#include "widgets/python/traceback.h"
#include "widgets/rich_text.h"
#include "widgets/theme.h"

namespace cs {

TracebackLabel::TracebackLabel(const char* name) {
  setObjectName(name);
  setTextFormat(Qt::RichText);
  setWordWrap(true);
  setMinimumWidth(1);
  hide();
  connect(this, &QLabel::linkActivated, this, [this] { Q_EMIT sourceRequested(path_, line_); });
}

void TracebackLabel::say(const QString& message) {
  constexpr int kLongestCause = 300;
  QString link;
  const std::vector<TracebackFrame> frames = framesIn(message);
  for (const TracebackFrame& frame : frames) {
    // The last line of the user's own file, and not one of a library that it calls.
    if (frame.path != frames[0].path) continue;
    path_ = frame.path;
    line_ = frame.line;
    const QString place = QFileInfo(path_).fileName() + QString(", line %1").arg(line_);
    link = linkTo("source", place.toHtmlEscaped()) + ": ";
  }
  const QString cause = message.section('\n', -1).left(kLongestCause).toHtmlEscaped();
  setText(link + QString("<span style='color:%1'>").arg(Theme::of(palette()).error.name()) + cause +
          "</span>");
  setToolTip(toToolTip(message.right(10 * kLongestCause)));
  setVisible(!message.isEmpty());
}

}  // namespace cs

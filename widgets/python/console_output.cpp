#include "widgets/python/console_output.h"

#include <QScrollBar>
#include <QTextBlock>

#include "widgets/python/traceback.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kMostLines = 5000;
/// Laying out more than these at once would hold up the window.
constexpr qsizetype kMostLinesPerWrite = 1000;
constexpr qsizetype kLongestLine = 2000;

constexpr int kVoiceProperty = QTextFormat::UserProperty;

/// `column` is where the text starts.
QString withinLimits(const QString& text, qsizetype column) {
  QStringList lines;
  for (QStringView line : QStringView(text).split('\n')) {
    for (; column + line.size() > kLongestLine; column = 0) {
      const qsizetype room = std::max<qsizetype>(kLongestLine - column, 0);
      lines << line.first(room).toString();
      line = line.sliced(room);
    }
    lines << line.toString();
    column = 0;
  }
  if (const qsizetype excess = lines.size() - kMostLinesPerWrite; excess > 1) {
    lines.remove(kMostLinesPerWrite / 2, excess);
    lines.insert(kMostLinesPerWrite / 2, ConsoleOutput::tr("… %1 lines left out …").arg(excess));
  }
  return lines.join('\n');
}

}  // namespace

ConsoleOutput::ConsoleOutput() {
  setReadOnly(true);
  setFont(monospaceFont());
  setFrameShape(QFrame::NoFrame);
  setMaximumBlockCount(kMostLines);
  setFocusPolicy(Qt::ClickFocus);
  viewport()->setMouseTracking(true);
}

void ConsoleOutput::write(const QString& text, Voice voice) {
  QScrollBar* bar = verticalScrollBar();
  const bool follows = bar->value() == bar->maximum() || voice == Voice::Input;
  QTextCursor cursor(document());
  cursor.movePosition(QTextCursor::End);
  const QString shown = withinLimits(text, cursor.positionInBlock());
  cursor.beginEditBlock();
  qsizetype written = 0;
  if (voice == Voice::Error) {
    for (const auto& [path, line, start, length] : framesIn(shown)) {
      cursor.insertText(shown.sliced(written, start - written), formatOf(voice));
      cursor.insertText(shown.sliced(start, length),
                        formatOf(voice, QString::number(line) + ':' + path));
      written = start + length;
    }
  }
  cursor.insertText(shown.sliced(written), formatOf(voice));
  cursor.endEditBlock();
  if (follows) bar->setValue(bar->maximum());
}

void ConsoleOutput::endLine() {
  if (document()->lastBlock().length() > 1) write("\n", Voice::Output);
}

QTextCharFormat ConsoleOutput::formatOf(Voice voice, const QString& link) const {
  const Theme& theme = Theme::of(palette());
  QTextCharFormat format;
  format.setProperty(kVoiceProperty, static_cast<int>(voice));
  if (voice == Voice::Error) format.setForeground(theme.error);
  if (voice == Voice::Input) format.setForeground(theme.faintText);
  if (link.isEmpty()) return format;
  format.setForeground(theme.accent);
  format.setFontUnderline(true);
  format.setAnchor(true);
  format.setAnchorHref(link);
  return format;
}

void ConsoleOutput::mouseMoveEvent(QMouseEvent* event) {
  QPlainTextEdit::mouseMoveEvent(event);
  viewport()->setCursor(anchorAt(event->pos()).isEmpty() ? Qt::IBeamCursor
                                                         : Qt::PointingHandCursor);
}

void ConsoleOutput::mouseReleaseEvent(QMouseEvent* event) {
  QPlainTextEdit::mouseReleaseEvent(event);
  const QString link = anchorAt(event->pos());
  if (event->button() == Qt::LeftButton && !link.isEmpty() && !textCursor().hasSelection())
    Q_EMIT linkClicked(link.section(':', 1), link.section(':', 0, 0).toInt());
}

void ConsoleOutput::changeEvent(QEvent* event) {
  QPlainTextEdit::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) recolour();
}

void ConsoleOutput::recolour() {
  QTextCursor cursor(document());
  cursor.beginEditBlock();
  for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
    for (const auto& [start, length, format] : block.textFormats()) {
      cursor.setPosition(block.position() + start);
      cursor.setPosition(block.position() + start + length, QTextCursor::KeepAnchor);
      cursor.setCharFormat(
          formatOf(static_cast<Voice>(format.intProperty(kVoiceProperty)), format.anchorHref()));
    }
  }
  cursor.endEditBlock();
}

}  // namespace cs

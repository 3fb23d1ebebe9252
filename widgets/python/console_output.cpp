#include "widgets/python/console_output.h"

#include <QScrollBar>
#include <QTextBlock>

#include "widgets/python/traceback.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kMostLines = 5000;
/// Laying out more than these at once would hold up the window.
constexpr qsizetype kMostPiecesAtOnce = 1000;
constexpr qsizetype kLongestLine = 2000;

constexpr int kVoiceProperty = QTextFormat::UserProperty;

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
  if (pending_.empty())
    QMetaObject::invokeMethod(this, &ConsoleOutput::flush, Qt::QueuedConnection);
  for (qsizetype start = 0; start < text.size();) {
    QStringView piece = QStringView(text).mid(start, kLongestLine - column_);
    if (const qsizetype end = piece.indexOf('\n'); end >= 0) piece = piece.first(end + 1);
    pending_.push_back({piece.toString(), voice});
    start += piece.size();
    column_ = piece.endsWith('\n') ? 0 : column_ + piece.size();
    if (column_ == kLongestLine) endLine();
  }
}

void ConsoleOutput::endLine() {
  if (std::exchange(column_, 0) > 0) write("\n", Voice::Output);
}

void ConsoleOutput::clearAll() {
  clear();
  pending_.clear();
  column_ = 0;
}

void ConsoleOutput::flush() {
  std::vector<Piece> pieces = std::exchange(pending_, {});
  if (std::ssize(pieces) > kMostPiecesAtOnce) {
    const auto gap =
        pieces.erase(pieces.begin() + kMostPiecesAtOnce / 2, pieces.end() - kMostPiecesAtOnce / 2);
    pieces.insert(gap, {"… output left out …\n", Voice::Input});
  }
  QScrollBar* bar = verticalScrollBar();
  const bool follows = bar->value() == bar->maximum();
  QTextCursor cursor(document());
  cursor.movePosition(QTextCursor::End);
  cursor.beginEditBlock();
  for (const auto& [text, voice] : pieces) {
    qsizetype written = 0;
    for (const auto& [path, line, start, length] : framesIn(voice == Voice::Error ? text : "")) {
      cursor.insertText(text.first(start), formatOf(voice));
      cursor.insertText(text.sliced(start, length),
                        formatOf(voice, QString::number(line) + ':' + path));
      written = start + length;
    }
    cursor.insertText(text.sliced(written), formatOf(voice));
  }
  cursor.endEditBlock();
  if (follows) bar->setValue(bar->maximum());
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

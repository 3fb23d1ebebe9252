#include "widgets/python/code_edit.h"

#include <QPainter>
#include <QSyntaxHighlighter>

#include "core/python/source_text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kIndent = 4;
constexpr int kMarginPadding = 6;

class Highlighter : public QSyntaxHighlighter {
 public:
  explicit Highlighter(QPlainTextEdit& edit) : QSyntaxHighlighter(edit.document()), edit_(edit) {}

 private:
  void highlightBlock(const QString& text) override {
    const ScannedLine line =
        scanLine(text.toStdU16String(), static_cast<char16_t>(std::max(previousBlockState(), 0)));
    setCurrentBlockState(line.openQuote);
    for (const SourceToken& token : line.tokens)
      setFormat(token.start, token.length, colourOf(token.kind));
  }

  QColor colourOf(SourceToken::Kind kind) const {
    const Theme& theme = Theme::of(edit_.palette());
    switch (kind) {
      case SourceToken::Kind::Keyword: return theme.accent;
      case SourceToken::Kind::String: return theme.success;
      case SourceToken::Kind::Comment: return theme.faintText;
      case SourceToken::Kind::Number: return theme.warning;
      case SourceToken::Kind::Decorator: return blend(theme.accent, theme.error, 0.5);
    }
    return theme.text;
  }

  QPlainTextEdit& edit_;
};

int indentOf(const QString& line) {
  return static_cast<int>(std::ranges::find_if(line, [](QChar c) { return !c.isSpace(); }) -
                          line.begin());
}

}  // namespace

CodeEdit::CodeEdit() : highlighter_(new Highlighter(*this)), margin_(new QWidget(this)) {
  setFont(monospaceFont());
  setFrameShape(QFrame::NoFrame);
  setLineWrapMode(NoWrap);
  setTabStopDistance(kIndent * fontMetrics().horizontalAdvance(' '));
  margin_->installEventFilter(this);
  connect(this, &CodeEdit::blockCountChanged, this, &CodeEdit::placeMargin);
  connect(this, &CodeEdit::updateRequest, this, [this] { margin_->update(); });
  connect(document(), &QTextDocument::undoCommandAdded, this, [this] { setExtraSelections({}); });
}

QString CodeEdit::source() const {
  return document()->toRawText().replace(QChar::ParagraphSeparator, '\n');
}

void CodeEdit::markLine(int line) {
  const QTextCursor cursor(document()->findBlockByNumber(std::clamp(line, 1, blockCount()) - 1));
  setTextCursor(cursor);
  centerCursor();
  QTextEdit::ExtraSelection mark{cursor, {}};
  QColor tint = Theme::of(palette()).error;
  tint.setAlpha(45);
  mark.format.setBackground(tint);
  mark.format.setProperty(QTextFormat::FullWidthSelection, true);
  setExtraSelections({mark});
}

void CodeEdit::insertIndentedLine() {
  const QString before = textCursor().block().text().left(textCursor().positionInBlock());
  const QString indent = before.left(indentOf(before));
  const QString level = indent.endsWith('\t') ? QString('\t') : QString(kIndent, ' ');
  const bool opensBlock = scanLine(before.toStdU16String()).last == ':';
  insertPlainText('\n' + indent + (opensBlock ? level : QString()));
  ensureCursorVisible();
}

void CodeEdit::keyPressEvent(QKeyEvent* event) {
  const int key = isReadOnly() ? 0 : event->key();
  if (key == Qt::Key_Return || key == Qt::Key_Enter) {
    insertIndentedLine();
  } else if (key == Qt::Key_Tab && !textCursor().hasSelection()) {
    insertPlainText(QString(kIndent - textCursor().positionInBlock() % kIndent, ' '));
  } else if (key == Qt::Key_Tab || key == Qt::Key_Backtab) {
    shiftLines(key == Qt::Key_Tab);
  } else if (key != Qt::Key_Backspace || !removeIndent()) {
    QPlainTextEdit::keyPressEvent(event);
  }
}

void CodeEdit::shiftLines(bool isInward) {
  QTextCursor cursor = textCursor();
  const int last = std::max(cursor.selectionStart(), cursor.selectionEnd() - 1);
  const QTextBlock end = document()->findBlock(last).next();
  cursor.beginEditBlock();
  for (QTextBlock block = document()->findBlock(cursor.selectionStart());
       block.isValid() && block != end; block = block.next()) {
    QTextCursor start(block);
    const int removed = isInward ? 0 : std::min(kIndent, indentOf(block.text()));
    start.movePosition(QTextCursor::Right, QTextCursor::KeepAnchor, removed);
    start.insertText(QString(isInward ? kIndent : 0, ' '));
  }
  cursor.endEditBlock();
}

bool CodeEdit::removeIndent() {
  QTextCursor cursor = textCursor();
  const int column = cursor.positionInBlock();
  if (cursor.hasSelection() || column == 0 ||
      cursor.block().text().left(column).count(' ') < column)
    return false;
  cursor.movePosition(QTextCursor::Left, QTextCursor::KeepAnchor, (column - 1) % kIndent + 1);
  cursor.removeSelectedText();
  return true;
}

void CodeEdit::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  placeMargin();
  // A line may have been marked while the editor was hidden and had no size.
  if (!extraSelections().isEmpty()) centerCursor();
}

void CodeEdit::changeEvent(QEvent* event) {
  QPlainTextEdit::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) highlighter_->rehighlight();
}

bool CodeEdit::eventFilter(QObject* watched, QEvent* event) {
  if (watched == margin_ && event->type() == QEvent::Paint) paintMargin();
  return QPlainTextEdit::eventFilter(watched, event);
}

void CodeEdit::placeMargin() {
  const int width =
      fontMetrics().horizontalAdvance(marginText(blockCount() - 1).rightJustified(3)) +
      kMarginPadding;
  setViewportMargins(width, 0, 0, 0);
  margin_->setGeometry(contentsRect().x(), contentsRect().y(), width, contentsRect().height());
}

void CodeEdit::paintMargin() {
  QPainter painter(margin_);
  painter.fillRect(margin_->rect(), palette().base());
  if (isReadOnly() && document()->isEmpty()) return;
  painter.setPen(Theme::of(palette()).faintText);
  for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
    const QRectF line = blockBoundingGeometry(block).translated(contentOffset());
    if (line.top() > margin_->height()) break;
    painter.drawText(QRectF(0, line.top(), margin_->width() - 2, line.height()), Qt::AlignRight,
                     marginText(block.blockNumber()));
  }
}

}  // namespace cs

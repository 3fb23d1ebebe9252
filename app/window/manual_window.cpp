#include "app/window/manual_window.h"

#include <QAbstractTextDocumentLayout>
#include <QFileInfo>
#include <QImageReader>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextTable>

#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kMargin = 18;
constexpr QSize kSize(860, 680);

/// By the panels' ids.
constexpr std::pair<const char*, const char*> kPages[] = {
    {"outline", "window.md#groups"},
    {"inspector", "window.md"},
    {"model", "window.md"},
    {"inputs", "inputs.md"},
    {"passes", "passes.md#in-the-window"},
    {"breakpoints", "debugger.md#breakpoints"},
    {"tensor", "tensors.md"},
    {"results", "evaluating.md#forms"},
    {"console", "python.md#the-console-and-the-script-panel"},
    {"script", "python.md#hooks"},
    {"problems", "checking.md"},
    {"generate", "language-models.md#in-the-window"},
    {"compare", "comparing.md"},
    {"evaluate", "evaluating.md"},
    {"quantize", "quantizing.md"},
    {"profile", "debugger.md#profile-and-memory"},
    {"memory", "debugger.md#profile-and-memory"}};

/// As GitHub spells it.
QString anchorOf(const QString& heading) {
  return heading.toLower().remove(QRegularExpression("[^\\w -]")).replace(' ', '-');
}

}  // namespace

ManualWindow::ManualWindow(QString folder, QWidget& owner)
    : QTextBrowser(&owner), folder_(std::move(folder)) {
  setObjectName("manual");
  setWindowFlag(Qt::Window);
  setWindowTitle("Circlescope Manual");
  setFrameShape(QFrame::NoFrame);
  resize(kSize);
}

void ManualWindow::open(const QString& page) {
  show();
  raise();
  setSource(QUrl::fromLocalFile(folder_ + '/').resolved(page));
}

QString ManualWindow::pageFor(const QWidget* widget) {
  for (; widget; widget = widget->parentWidget()) {
    for (const auto& [id, page] : kPages) {
      if (widget->inherits("cs::Panel") && widget->objectName() == id) return page;
    }
  }
  return "guides.md";
}

void ManualWindow::doSetSource(const QUrl& url, QTextDocument::ResourceType type) {
  const QUrl whole = source().resolved(url);
  if (!QFileInfo(whole.toLocalFile()).isFile()) return;
  QTextBrowser::doSetSource(whole, type);
  restyle();
  scrollToHeading(whole.fragment());
}

/// Qt sets Markdown without margins, and pictures at their full size.
void ManualWindow::restyle() {
  document()->setDocumentMargin(kMargin);
  for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
    auto* table = qobject_cast<QTextTable*>(frame);
    if (!table) continue;
    QTextTableFormat format = table->format();
    format.setBorderCollapse(true);
    format.setBorder(1);
    format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
    format.setBorderBrush(Theme::of(palette()).border);
    format.setCellPadding(4);
    table->setFormat(format);
  }
  for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
    QTextCursor cursor(block);
    if (block.blockFormat().headingLevel() > 0) {
      QTextBlockFormat spaced;
      spaced.setTopMargin(kMargin);
      spaced.setBottomMargin(kMargin / 3.0);
      cursor.mergeBlockFormat(spaced);
    }
    for (const auto& [start, length, format] : block.textFormats()) {
      if (!format.isImageFormat()) continue;
      QTextImageFormat picture = format.toImageFormat();
      const int full = QImageReader(source().resolved(picture.name()).toLocalFile()).size().width();
      picture.setWidth(std::min(full, kSize.width() - 6 * kMargin));
      cursor.setPosition(block.position() + start);
      cursor.setPosition(block.position() + start + length, QTextCursor::KeepAnchor);
      cursor.setCharFormat(picture);
    }
  }
}

void ManualWindow::scrollToHeading(const QString& anchor) {
  for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
    if (block.blockFormat().headingLevel() == 0 || anchorOf(block.text()) != anchor) continue;
    // Which also lays the page out up to there.
    setTextCursor(QTextCursor(block));
    const QRectF place = document()->documentLayout()->blockBoundingRect(block);
    return verticalScrollBar()->setValue(qRound(place.top()) - kMargin);
  }
}

}  // namespace cs

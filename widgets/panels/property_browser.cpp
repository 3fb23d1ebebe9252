#include "widgets/panels/property_browser.h"

#include <QClipboard>
#include <QGuiApplication>

#include "core/analysis/channel_table.h"
#include "widgets/document.h"
#include "widgets/text.h"

namespace cs {

PropertyBrowser::PropertyBrowser(Document& document) : document_(document) {
  setOpenLinks(false);
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  // One that comes and goes would have each page laid out twice.
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  QTextBrowser::document()->setDocumentMargin(8);
  connect(this, &QTextBrowser::anchorClicked, this,
          [this](const QUrl& url) { follow(url.toString()); });
  connect(&document, &Document::modelChanged, this, [this] { showPage({}); });
}

void PropertyBrowser::showPage(const QString& html) {
  if (std::exchange(html_, html) != html) setHtml(html);
}

void PropertyBrowser::follow(const QString& link) {
  const QStringList parts = link.split(':');
  const int32_t graph = parts[1].toInt();
  const int32_t index = parts[2].toInt();
  if (parts[0] == "node") document_.reveal(Selection::of(NodeRef{graph, index}));
  if (parts[0] == "tensor") document_.reveal(Selection::of(TensorRef{graph, index}));
  if (parts[0] == "graph") document_.select({graph});
  if (parts[0] == "channels") {
    QGuiApplication::clipboard()->setText(
        toQt(channelTable(document_.facts()->graph(graph).tensors[index].type)));
    Q_EMIT document_.remarked("Copied the quantization of every channel");
  }
}

}  // namespace cs

#include "widgets/tensor/pinned_strip.h"

#include <QContextMenuEvent>
#include <QMenu>
#include <QScrollBar>

#include "core/base/error.h"
#include "widgets/document.h"
#include "widgets/tensor/glance.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr int kThumbnail = 28;

}  // namespace

PinnedStrip::PinnedStrip(Document& document) : document_(document) {
  setObjectName("pinned");
  setFlow(QListView::LeftToRight);
  setFrameShape(QFrame::NoFrame);
  setFocusPolicy(Qt::NoFocus);
  setIconSize({kThumbnail, kThumbnail});
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  hide();
  connect(&document, &Document::modelChanged, this, [this] {
    job_.cancel();
    tensors_.clear();
    clear();
  });
}

QSize PinnedStrip::chipSize() const {
  return {kThumbnail + fontMetrics().horizontalAdvance("-00.000 … -00.000") + 14,
          std::max(kThumbnail, 2 * fontMetrics().height()) + 4};
}

void PinnedStrip::refresh(std::optional<TensorRef> held) {
  const bool hasOthers = tensors_ != document_.pinned();
  if (hasOthers) {
    job_.cancel();
    tensors_ = document_.pinned();
    clear();
    for (const TensorRef tensor : tensors_) {
      const std::string name = portLabel(document_.facts()->model(),
                                         document_.facts()->graph(tensor.graph), tensor.tensor);
      auto* chip = new QListWidgetItem(this);
      chip->setSizeHint(chipSize());
      chip->setData(Qt::UserRole, fontMetrics().elidedText(toQt(name), Qt::ElideMiddle,
                                                           chipSize().width() - kThumbnail - 14));
      chip->setToolTip("<b>" + toHtml(name) + "</b><br>" +
                       "Click to keep it in view while you step.");
    }
    fitHeight();
  }
  setVisible(!tensors_.empty());
  for (int row = 0; row < count(); ++row) item(row)->setSelected(tensors_[row] == held);
  const std::pair revisions(document_.state().revisions.run, document_.state().revisions.inputs);
  if ((std::exchange(revisions_, revisions) != revisions || hasOthers) && !tensors_.empty())
    requestGlances();
}

void PinnedStrip::requestGlances() {
  const auto show = [this](const std::vector<Glance>& glances) {
    for (int row = 0; row < count(); ++row) {
      QIcon icon(QPixmap::fromImage(glances[row].thumbnail));
      icon.addPixmap(QPixmap::fromImage(glances[row].thumbnail), QIcon::Selected);
      item(row)->setIcon(icon);
      item(row)->setText(item(row)->data(Qt::UserRole).toString() + '\n' + glances[row].summary);
    }
  };
  document_.query(
      this,
      [this, show, tensors = tensors_, facts = document_.facts()](Session& session) {
        std::vector<Value> values(tensors.size());
        for (size_t i = 0; i < tensors.size(); ++i) {
          try {
            values[i] = session.value(tensors[i]);
          } catch (const Error&) {
            // The panel gives the reason when the tensor is picked.
            values[i] = {};
          }
        }
        const auto glanceAtAll = [=](const std::stop_token& stop) {
          std::vector<Glance> glances;
          for (size_t i = 0; i < tensors.size(); ++i)
            glances.push_back(glanceAt(values[i], *facts, tensors[i], 2 * kThumbnail, false, stop));
          return glances;
        };
        return [=, this] {
          if (tensors == tensors_) job_.start(glanceAtAll, show);
        };
      },
      this);
}

void PinnedStrip::fitHeight() {
  const bool scrolls = count() * chipSize().width() > width();
  setFixedHeight(chipSize().height() + (scrolls ? horizontalScrollBar()->sizeHint().height() : 0));
}

void PinnedStrip::resizeEvent(QResizeEvent* event) {
  QListWidget::resizeEvent(event);
  fitHeight();
}

void PinnedStrip::mousePressEvent(QMouseEvent* event) {
  const QModelIndex chip = indexAt(event->pos());
  if (chip.isValid() && event->button() == Qt::LeftButton) Q_EMIT picked(tensors_[chip.row()]);
}

void PinnedStrip::contextMenuEvent(QContextMenuEvent* event) {
  const QModelIndex chip = indexAt(event->pos());
  if (!chip.isValid()) return;
  const TensorRef tensor = tensors_[chip.row()];
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  connect(&document_, &Document::modelChanged, menu, &QMenu::close);
  menu->addAction("Show in Graph", this, [=, this] { document_.reveal(Selection::of(tensor)); });
  menu->addAction("Unpin", this, [=, this] { document_.togglePinned(tensor); });
  menu->popup(event->globalPos());
}

}  // namespace cs

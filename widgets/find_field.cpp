#include "widgets/find_field.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>

#include "widgets/document.h"

namespace cs {

FindField::FindField(Document& document) : document_(document), count_(new QLabel) {
  setPlaceholderText("Find (Ctrl+F)");
  setToolTip(
      "<table cellspacing=3><tr><td><tt>attn</tt><td>part of a name or an operator type"
      "<tr><td><tt>/q$/</tt><td>regular expression<tr><td><tt>op:ADD</tt><td>operator type"
      "<tr><td><tt>int8</tt><td>element "
      "type<tr><td><tt>1x?x?x16</tt><td>shape<tr><td><tt>#12</tt><td>index"
      "<tr><td><tt>TRANSPOSE &gt; RESHAPE&nbsp;&nbsp;</tt><td>chain</table>");
  count_->setObjectName("matches");
  count_->setForegroundRole(QPalette::PlaceholderText);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(0, 0, 6, 0);
  layout->addWidget(count_, 0, Qt::AlignRight);
  connect(this, &QLineEdit::textChanged, this, [this] { search(true); });
  connect(&document, &Document::modelChanged, this, [this](const FactsPtr& previous) {
    if (text().isEmpty()) return;
    if (!previous) return clear();
    search(false);
  });
}

void FindField::search(bool goesToFirst) {
  job_.cancel();
  found_.clear();
  current_ = -1;
  if (!document_.facts() || text().trimmed().isEmpty()) {
    document_.setHighlight({});
    return showCount({});
  }
  job_.start([facts = document_.facts(), query = text().toStdString()](
                 const std::stop_token& stop) { return cs::search(*facts, query, stop); },
             [this, goesToFirst](std::vector<Found> found) {
               found_ = std::move(found);
               document_.setHighlight(operatorsShowing(*document_.facts(), found_));
               showCount(found_.empty() ? "no match" : QString("%L1").arg(found_.size()));
               if (goesToFirst) goOn(1);
             },
             [this](const QString& message) {
               showCount("invalid");
               Q_EMIT document_.remarked(message);
             });
}

void FindField::goOn(int step) {
  if (found_.empty()) return;
  current_ = (std::max<int64_t>(current_ + step, -1) + std::ssize(found_)) % std::ssize(found_);
  const auto [graph, node, tensor] = found_[current_];
  showCount(QString("%L1 of %L2").arg(current_ + 1).arg(found_.size()));
  document_.reveal(node != kNoNode ? Selection::of(NodeRef{graph, node})
                                   : Selection::of(TensorRef{graph, tensor}));
}

void FindField::showCount(const QString& text) {
  count_->setText(text);
  setTextMargins(0, 0, count_->sizeHint().width() + 6, 0);
}

void FindField::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Return || key == Qt::Key_Enter)
    return goOn(event->modifiers() & Qt::ShiftModifier ? -1 : 1);
  if (key == Qt::Key_Down || key == Qt::Key_Up) return goOn(key == Qt::Key_Up ? -1 : 1);
  if (key != Qt::Key_Escape) return QLineEdit::keyPressEvent(event);
  clear();
  Q_EMIT dismissed();
}

}  // namespace cs

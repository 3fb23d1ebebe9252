#pragma once

#include <QListWidget>

#include "core/ir/model.h"
#include "widgets/latest_job.h"

namespace cs {

class Document;

/// A thumbnail and the range of each pinned tensor. It is hidden while there are none.
class PinnedStrip : public QListWidget {
  Q_OBJECT

 public:
  explicit PinnedStrip(Document& document);

  /// `held` is shown as selected.
  void refresh(std::optional<TensorRef> held);

 Q_SIGNALS:
  void picked(cs::TensorRef tensor);

 protected:
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override { mousePressEvent(event); }
  void contextMenuEvent(QContextMenuEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void requestGlances();
  void fitHeight();
  QSize chipSize() const;

  Document& document_;
  std::vector<TensorRef> tensors_;
  /// The revisions that the glances are of.
  std::pair<int64_t, int64_t> revisions_{-1, -1};
  LatestJob job_;
};

}  // namespace cs

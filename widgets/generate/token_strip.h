#pragma once

#include <QWidget>

namespace cs {

class Document;

/// The tokens of a generation in a row. A click goes to one, and a right click breaks there. It is
/// hidden while the inputs are no prompt.
class TokenStrip : public QWidget {
  Q_OBJECT

 public:
  explicit TokenStrip(Document& document);

  QRect boxOf(int64_t position) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  bool event(QEvent* event) override;

 private:
  void refresh();
  void scrollTo(int offset);
  /// -1 if there is none.
  int64_t positionAt(int x) const;

  Document& document_;
  std::vector<int64_t> tokens_;
  QStringList texts_;
  /// Where each starts, and the last ends.
  std::vector<int> edges_{0};
  int offset_ = 0;
};

}  // namespace cs

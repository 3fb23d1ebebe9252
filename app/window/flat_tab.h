#pragma once

#include <QAbstractButton>

namespace cs {

/// Words that choose a view. Its owner says which is current, so a click alone marks none.
class FlatTab : public QAbstractButton {
 public:
  /// The line that marks the current one lies on the side of what it shows.
  FlatTab(const QString& name, Qt::Edge shownAt);

  void setCurrent(bool isCurrent);
  /// A red dot.
  void setAlarmed(bool isAlarmed);
  QSize sizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Qt::Edge shownAt_;
  bool isCurrent_ = false;
  bool isAlarmed_ = false;
};

}  // namespace cs

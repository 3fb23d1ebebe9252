#pragma once

#include <QTreeWidget>

#include "widgets/tensor/shown_tensor.h"

namespace cs {

/// A page of a few rows of plain text, which it works out only while it is seen.
class ListPage : public QTreeWidget {
  Q_OBJECT

 public:
  /// The second column holds numbers.
  ListPage(ShownTensor& shown, const QStringList& columns);

 protected:
  /// Fills the list, now or later, from a tensor that has numbers.
  virtual void fill() = 0;
  void refill();
  void setRows(const QList<QStringList>& rows);
  /// In place of rows.
  void setMessage(const QString& message);

  void showEvent(QShowEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

  ShownTensor& shown_;

 private:
  QString message_;
};

}  // namespace cs

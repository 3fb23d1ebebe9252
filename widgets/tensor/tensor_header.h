#pragma once

#include <QWidget>

#include "widgets/tensor/shown_tensor.h"

class QToolButton;

namespace cs {

class TensorActions;

/// The tensor's name and type, the choice of layout, and the buttons for its actions.
class TensorHeader : public QWidget {
  Q_OBJECT

 public:
  TensorHeader(ShownTensor& shown, const TensorActions& actions);

  /// `declared` stands in for the type while there is no value. `badge` is a word such as "edited".
  void refresh(const TensorType& declared, const QString& badge);
  const QString& details() const { return details_; }
  const QString& badge() const { return badge_; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void fillLayoutMenu();

  ShownTensor& shown_;
  QWidget* textArea_;
  QToolButton* layout_;
  QString details_;
  QString badge_;
};

}  // namespace cs

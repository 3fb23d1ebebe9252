#pragma once

#include <QPointer>
#include <QWidget>
#include <functional>

#include "widgets/tensor/shown_tensor.h"

class QLabel;
class QLineEdit;
class QToolButton;

namespace cs {

/// The line under the pages. It reads out the element under the pointer, or else the selected one,
/// and is where new values are typed.
class ElementBar : public QWidget {
  Q_OBJECT

 public:
  /// Each of `offers` gets a button while it is enabled.
  ElementBar(ShownTensor& shown, const QList<QAction*>& offers);

  /// Enter accepts. Escape, a click elsewhere and another tensor cancel.
  void ask(const QString& question, const QString& text, bool selectsText,
           std::function<void(QString)> accept);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void endQuestion();
  void refresh();

  ShownTensor& shown_;
  QLabel* readout_;
  QLineEdit* entry_;
  std::vector<QToolButton*> offers_;
  std::function<void(QString)> accept_;
  QPointer<QWidget> focusBefore_;
};

}  // namespace cs

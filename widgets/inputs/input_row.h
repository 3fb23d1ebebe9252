#pragma once

#include <QWidget>

#include "core/inputs/input_request.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QToolButton;

namespace cs {

struct Glance;

/// One input of the model: a preview of what it gets, and where that comes from.
class InputRow : public QWidget {
  Q_OBJECT

 public:
  static constexpr int kPreviewSize = 56;

  InputRow(QString name, const QString& type);

  /// Without the input's name.
  const InputSource& source() const { return source_; }
  void setSource(InputSource source);
  void setGlance(const Glance& glance);

 Q_SIGNALS:
  /// By the user.
  void sourceChanged();
  void previewClicked();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void choose(int choice);
  void change(InputSource source);

  QString name_;
  InputSource source_;
  QToolButton* preview_;
  QLabel* title_;
  QLabel* range_;
  QComboBox* kind_;
  QLineEdit* argument_;
};

}  // namespace cs

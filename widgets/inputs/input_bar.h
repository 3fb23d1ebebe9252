#pragma once

#include <QWidget>

class QComboBox;
class QLabel;

namespace cs {

class Document;

/// What a run is given, in a few words, and the choice of signature if there is one.
class InputBar : public QWidget {
  Q_OBJECT

 public:
  explicit InputBar(Document& document);

 Q_SIGNALS:
  /// The user wants to see or change the inputs.
  void clicked();

 private:
  void refresh();

  Document& document_;
  QLabel* sources_;
  QComboBox* signatures_;
};

}  // namespace cs

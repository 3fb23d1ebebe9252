#pragma once

#include <QWidget>

#include "core/inputs/input_request.h"

class QComboBox;
class QLineEdit;
class QSpinBox;

namespace cs {

class Document;

/// What to generate from, and how the model's ports are fed.
class PromptForm : public QWidget {
  Q_OBJECT

 public:
  explicit PromptForm(Document& document);

  /// Makes it the session's inputs, and runs.
  void submit();

 Q_SIGNALS:
  /// Empty once a prompt has been taken.
  void refused(const QString& problem);

 private:
  void follow();
  void askForPorts();

  Document& document_;
  /// The parts that have no field of their own.
  GenerationRequest request_;
  QComboBox* spelling_;
  QLineEdit* prompt_;
  QSpinBox* steps_;
};

}  // namespace cs

#pragma once

#include <QDialog>

#include "core/analysis/model_facts.h"
#include "core/run/breakpoint.h"

class QComboBox;
class QDoubleSpinBox;
class QLineEdit;
class QSpinBox;

namespace cs {

class BreakpointDialog : public QDialog {
  Q_OBJECT

 public:
  BreakpointDialog(const ModelFacts& facts, Breakpoint breakpoint, QWidget* parent);

  Breakpoint breakpoint() const;

 private:
  Breakpoint original_;
  QComboBox* condition_;
  QDoubleSpinBox* share_;
  QLineEdit* expression_;
  QComboBox* type_;
  QLineEdit* pattern_;
  QSpinBox* firstHit_;
  QSpinBox* token_;
};

}  // namespace cs

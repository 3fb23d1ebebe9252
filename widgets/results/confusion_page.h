#pragma once

#include <QTableView>

#include "core/workspace/session_state.h"

namespace cs {

/// A row for each true class and a column for each answer. Without labels, the reference's answers
/// stand in for them.
class ConfusionPage : public QTableView {
 public:
  ConfusionPage();

  /// May be null.
  void display(EvaluationPtr evaluation);

 private:
  class Model;

  Model* model_;
};

}  // namespace cs

#pragma once

#include <QListView>

#include "core/workspace/session_state.h"

namespace cs {

/// The records that an evaluation has noted, each with a thumbnail and its answers.
class Gallery : public QListView {
  Q_OBJECT

 public:
  Gallery();

  /// Takes the state's evaluation, which may be absent, and its inputs.
  void display(const SessionState& state);

 Q_SIGNALS:
  void picked(int64_t record);

 private:
  class Model;

  Model* model_;
};

}  // namespace cs

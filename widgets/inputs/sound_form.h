#pragma once

#include <QWidget>

#include "core/inputs/input_request.h"

class QLineEdit;
class QSpinBox;

namespace cs {

/// How a sound is resampled and cut, and the model that makes features of it.
class SoundForm : public QWidget {
  Q_OBJECT

 public:
  SoundForm();

  SoundOptions options() const;
  std::string frontEnd() const;
  void setRequest(const InputRequest& request);

 Q_SIGNALS:
  /// By the user.
  void changed();

 private:
  QSpinBox* rate_;
  QSpinBox* hop_;
  QLineEdit* frontEnd_;
};

}  // namespace cs

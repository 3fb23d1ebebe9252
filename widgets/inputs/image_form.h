#pragma once

#include <QWidget>

#include "core/inputs/input_images.h"
#include "core/inputs/input_words.h"

class QComboBox;
class QLineEdit;

namespace cs {

/// How images are resized and normalized.
class ImageForm : public QWidget {
  Q_OBJECT

 public:
  ImageForm();

  ImageWords words() const;
  /// `defaults` show through where the options are empty.
  void setOptions(const ImageOptions& options, const ImageRecipe& defaults);

 Q_SIGNALS:
  /// By the user.
  void changed();

 private:
  QComboBox* resize_;
  QComboBox* resampling_;
  QComboBox* channels_;
  QLineEdit* mean_;
  QLineEdit* deviation_;
};

}  // namespace cs

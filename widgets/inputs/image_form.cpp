#include "widgets/inputs/image_form.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include "widgets/text.h"

namespace cs {

ImageForm::ImageForm()
    : resize_(new QComboBox),
      resampling_(new QComboBox),
      channels_(new QComboBox),
      mean_(new QLineEdit),
      deviation_(new QLineEdit) {
  setObjectName("image");
  resize_->addItem("Stretch", "");
  resize_->addItem("Crop", "crop");
  resize_->addItem("Pad", "pad");
  resampling_->addItem("Pillow", "");
  resampling_->addItem("TensorFlow", "tensorflow");
  resampling_->setToolTip(
      "Pillow averages over all the pixels that it covers, and TensorFlow takes the nearest four");
  channels_->addItem("RGB", "");
  channels_->addItem("BGR", "bgr");
  auto* form = new QFormLayout(this);
  form->setContentsMargins({});
  form->setVerticalSpacing(3);
  const auto addRow = [&](const QString& label, const char* name, QWidget* field) {
    field->setObjectName(name);
    form->addRow(label, field);
  };
  addRow("Resize", "resize", resize_);
  addRow("As in", "resampling", resampling_);
  addRow("Channels", "channels", channels_);
  addRow("Mean", "mean", mean_);
  addRow("Std", "std", deviation_);

  for (QComboBox* box : {resize_, resampling_, channels_})
    connect(box, &QComboBox::activated, this, &ImageForm::changed);
  for (QLineEdit* field : {mean_, deviation_}) {
    field->setToolTip(
        "The model gets (pixel − mean) / std, with pixels from 0 to 255.\n"
        "Give one number, or one for each channel with commas between.");
    connect(field, &QLineEdit::editingFinished, this, [this, field] {
      if (!field->isModified()) return;
      field->setModified(false);
      Q_EMIT changed();
    });
  }
}

ImageWords ImageForm::words() const {
  return {resize_->currentData().toString().toStdString(),
          channels_->currentData().toString().toStdString(), mean_->text().trimmed().toStdString(),
          deviation_->text().trimmed().toStdString(),
          resampling_->currentData().toString().toStdString()};
}

void ImageForm::setOptions(const ImageOptions& options, const ImageRecipe& defaults) {
  const ImageWords words = spell(options);
  resize_->setCurrentIndex(std::max(0, resize_->findData(toQt(words.resize))));
  resampling_->setCurrentIndex(std::max(0, resampling_->findData(toQt(words.resampling))));
  channels_->setCurrentIndex(std::max(0, channels_->findData(toQt(words.channels))));
  // What is being typed stays.
  if (!mean_->isModified()) mean_->setText(toQt(words.mean));
  if (!deviation_->isModified()) deviation_->setText(toQt(words.deviation));
  mean_->setPlaceholderText(toQt(formatChannelNumbers(defaults.mean)));
  deviation_->setPlaceholderText(toQt(formatChannelNumbers(defaults.deviation)));
}

}  // namespace cs

#include "widgets/inputs/sound_form.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QSpinBox>

#include "widgets/file_dialogs.h"
#include "widgets/parts.h"
#include "widgets/text.h"

namespace cs {

SoundForm::SoundForm() : rate_(new QSpinBox), hop_(new QSpinBox), frontEnd_(new QLineEdit) {
  setObjectName("sound");
  const auto setUp = [this](QSpinBox* box, const char* name, int most, const char* unit,
                            const char* usual) {
    box->setObjectName(name);
    box->setRange(0, most);
    box->setSuffix(unit);
    box->setSpecialValueText(usual);
    box->setKeyboardTracking(false);
    box->setButtonSymbols(QAbstractSpinBox::NoButtons);
    connect(box, &QSpinBox::valueChanged, this, &SoundForm::changed);
  };
  setUp(rate_, "sampleRate", 1'000'000, " Hz", "As the model states");
  setUp(hop_, "hop", 100'000'000, " samples", "A whole window");
  frontEnd_->setObjectName("frontEnd");
  frontEnd_->setPlaceholderText("None");
  frontEnd_->setToolTip("A model that takes the data and makes this one's inputs");
  connect(frontEnd_, &QLineEdit::editingFinished, this, [this] {
    if (!frontEnd_->isModified()) return;
    frontEnd_->setModified(false);
    Q_EMIT changed();
  });
  QAction* browse = makeAction(this, "…", "Choose the model", [this] {
    askWhatToOpen(*this, "Preprocessing Model", "Models (*.circle *.tflite)",
                  [this](const QString& path) {
                    frontEnd_->setText(path);
                    Q_EMIT changed();
                  });
  });
  auto* chooser = new QHBoxLayout;
  chooser->setSpacing(2);
  chooser->addWidget(frontEnd_, 1);
  chooser->addWidget(buttonFor(browse));

  auto* form = new QFormLayout(this);
  form->setContentsMargins({});
  form->setVerticalSpacing(3);
  form->addRow("Rate", rate_);
  form->addRow("Hop", hop_);
  form->addRow("Front end", chooser);
}

SoundOptions SoundForm::options() const { return {rate_->value(), hop_->value()}; }

std::string SoundForm::frontEnd() const { return frontEnd_->text().trimmed().toStdString(); }

void SoundForm::setRequest(const InputRequest& request) {
  const QSignalBlocker quiet(this);
  rate_->setValue(static_cast<int>(request.sound.rate));
  hop_->setValue(static_cast<int>(request.sound.hop));
  if (!frontEnd_->isModified()) frontEnd_->setText(toQt(request.frontEnd));
}

}  // namespace cs

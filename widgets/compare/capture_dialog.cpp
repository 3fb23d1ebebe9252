#include "widgets/compare/capture_dialog.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>

#include "widgets/file_dialogs.h"
#include "widgets/paragraph.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr auto kPythonKey = "referencePython";

QLayout* pythonRow(QDialog& dialog, QLineEdit* field) {
  field->setObjectName("python");
  field->setPlaceholderText("That of the active environment");
  auto* browse = new QPushButton("Choose…");
  browse->setAutoDefault(false);
  QObject::connect(browse, &QPushButton::clicked, field, [&dialog, field] {
    askForFolder(dialog, "Virtual or Conda Environment",
                 [field](const QString& folder) { field->setText(folder); });
  });
  auto* row = new QHBoxLayout;
  row->addWidget(field, 1);
  row->addWidget(browse);
  return row;
}

}  // namespace

void askHowToCapture(QWidget& parent, const std::string& path,
                     std::function<void(const Capturing&)> agreed) {
  const bool isTflite = !isFrameworkModel(path);
  auto* dialog = new QDialog(&parent);
  dialog->setObjectName("capture");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(isTflite ? "Compare with Real TFLite" : "Run the Reference");
  dialog->setMinimumWidth(460);
  auto* warning = new Paragraph("warning");
  auto* python = new QLineEdit(QSettings().value(kPythonKey).toString());
  auto* kernels = new QComboBox(dialog);
  kernels->setObjectName("kernels");
  for (const std::string& name : tfliteKernelNames()) kernels->addItem(toQt(name));
  kernels->setCurrentText("xnnpack");
  kernels->setVisible(isTflite);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->addButton("Run It", QDialogButtonBox::AcceptRole)->setAutoDefault(false);

  auto* form = new QFormLayout;
  form->addRow("Python", pythonRow(*dialog, python));
  if (isTflite) form->addRow("Kernels", kernels);
  auto* column = new QVBoxLayout(dialog);
  column->setSpacing(12);
  column->addWidget(warning);
  column->addLayout(form);
  column->addWidget(buttons);
  warning->say(
      QString(isTflite ? "%1, as it is on disk, will be run on the current input by the LiteRT or "
                         "TensorFlow of this Python."
                       : "%1 will be loaded by its own framework, and run on the current input. "
                         "Loading it can run code that it holds, so go on only if you trust it.")
          .arg(toQt(printable(fileNameOf(path)))));

  QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  QObject::connect(dialog, &QDialog::accepted, &parent, [=, agreed = std::move(agreed)] {
    QSettings().setValue(kPythonKey, python->text());
    agreed({python->text().toStdString(), isTflite ? kernels->currentText().toStdString() : ""});
  });
  dialog->open();
}

}  // namespace cs

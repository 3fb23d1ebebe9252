#include "widgets/file_dialogs.h"

#include <QFileDialog>
#include <QScreen>
#include <QSettings>

namespace cs {
namespace {

constexpr auto kFolderKey = "dialogFolder";

QFileDialog* makeDialog(QWidget& parent, const QString& title, QFileDialog::FileMode mode,
                        PathChosen chosen) {
  const QString folder = QSettings().value(kFolderKey).toString();
  auto* dialog = new QFileDialog(&parent, title, QFileInfo(folder).isDir() ? folder : ".");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(mode);
  dialog->resize(dialog->sizeHint().boundedTo(parent.screen()->availableSize() * 0.9));
  // Once the dialog is off the screen, since `chosen` may ask a question of its own.
  QObject::connect(
      dialog, &QFileDialog::fileSelected, &parent,
      [chosen = std::move(chosen)](const QString& path) {
        startDialogsBeside(path);
        chosen(path);
      },
      Qt::QueuedConnection);
  return dialog;
}

}  // namespace

void askWhatToOpen(QWidget& parent, const QString& title, const QString& filter,
                   PathChosen chosen) {
  QFileDialog* dialog = makeDialog(parent, title, QFileDialog::ExistingFile, std::move(chosen));
  dialog->setOption(QFileDialog::HideNameFilterDetails);
  dialog->setNameFilters({filter, "All files (*)"});
  dialog->open();
}

void askForFolder(QWidget& parent, const QString& title, PathChosen chosen) {
  makeDialog(parent, title, QFileDialog::Directory, std::move(chosen))->open();
}

QDialog* askWhereToSave(QWidget& parent, const QString& title, const QString& suggestion,
                        const QStringList& filters, PathChosen chosen) {
  QFileDialog* dialog = makeDialog(parent, title, QFileDialog::AnyFile, std::move(chosen));
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setNameFilters(filters);
  if (!QFileInfo(dialog->directory().path()).isWritable()) dialog->setDirectory(QDir::home());
  dialog->selectFile(suggestion);
  const auto useSuffixOf = [dialog](const QString& filter) {
    dialog->setDefaultSuffix(filter.section("*.", -1).chopped(1));
  };
  useSuffixOf(filters[0]);
  QObject::connect(dialog, &QFileDialog::filterSelected, dialog, useSuffixOf);
  dialog->open();
  return dialog;
}

QDialog* askWhereToSaveModel(QWidget& parent, const QString& title, const QString& suggestion,
                             Format format, PathChosen chosen) {
  QStringList filters{"Circle model (*.circle)", "TFLite model (*.tflite)"};
  if (format == Format::Tflite) filters.swapItemsAt(0, 1);
  return askWhereToSave(parent, title, suggestion, filters, std::move(chosen));
}

void startDialogsBeside(const QString& file) {
  QSettings().setValue(kFolderKey, QFileInfo(file).absolutePath());
}

}  // namespace cs

#include "widgets/inputs/data_dialogs.h"

#include <QFileDialog>
#include <QSettings>

namespace cs {
namespace {

constexpr auto kFolderSetting = "dataFolder";

QFileDialog* makeDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                        PathChosen chosen) {
  auto* dialog = new QFileDialog(parent, title, QSettings().value(kFolderSetting).toString());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(mode);
  QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                   [chosen = std::move(chosen)](const QString& path) {
                     QSettings().setValue(kFolderSetting, QFileInfo(path).absolutePath());
                     chosen(QFile::encodeName(path).toStdString());
                   });
  return dialog;
}

}  // namespace

void askForDataFile(QWidget* parent, const QString& title, PathChosen chosen) {
  QFileDialog* dialog = makeDialog(parent, title, QFileDialog::ExistingFile, std::move(chosen));
  dialog->setNameFilters({QFileDialog::tr("Tensor data (*.npy *.npz *.h5 *.hdf5 *.png *.jpg *.jpeg "
                                          "*.csv *.tsv *.txt *.bin *.raw)"),
                          QFileDialog::tr("All files (*)")});
  dialog->open();
}

void askForDataFolder(QWidget* parent, const QString& title, PathChosen chosen) {
  makeDialog(parent, title, QFileDialog::Directory, std::move(chosen))->open();
}

void askForExportFile(QWidget* parent, const QString& title, const QString& name,
                      PathChosen chosen) {
  QFileDialog* dialog = makeDialog(parent, title, QFileDialog::AnyFile, std::move(chosen));
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setNameFilters({QFileDialog::tr("NumPy array (*.npy)"), QFileDialog::tr("Text (*.csv)"),
                          QFileDialog::tr("Raw bytes (*.bin)")});
  dialog->setDefaultSuffix("npy");
  QObject::connect(dialog, &QFileDialog::filterSelected, dialog, [dialog](const QString& filter) {
    dialog->setDefaultSuffix(filter.section('.', -1).chopped(1));
  });
  dialog->selectFile(name + ".npy");
  dialog->open();
}

}  // namespace cs

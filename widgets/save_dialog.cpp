#include "widgets/save_dialog.h"

#include <QFileDialog>

namespace cs {

QString askWhereToSave(QWidget& parent, const QString& title, const QString& suggestion,
                       const QStringList& filters) {
  QFileDialog dialog(&parent, title, suggestion, filters.join(";;"));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  const auto useSuffixOf = [&](const QString& filter) {
    dialog.setDefaultSuffix(filter.section("*.", 1).chopped(1));
  };
  useSuffixOf(filters[0]);
  QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, useSuffixOf);
  return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

}  // namespace cs

#include "widgets/question.h"

#include <QFileInfo>

namespace cs {
namespace {

int ask(QWidget& parent, const QString& title, const QString& text,
        QMessageBox::StandardButtons buttons, QMessageBox::StandardButton usual) {
  constexpr int kMostShown = 1500;
  QMessageBox box(QMessageBox::Question, title, text, buttons, &parent);
  if (text.size() > kMostShown) {
    box.setText(text.left(kMostShown) + "\n\n… There is more in the details.");
    box.setDetailedText(text);
  }
  box.setTextFormat(Qt::PlainText);
  box.setDefaultButton(usual);
  return box.exec();
}

}  // namespace

bool confirm(QWidget& parent, const QString& title, const QString& text,
             QMessageBox::StandardButton yes, QMessageBox::StandardButton no) {
  return ask(parent, title, text, yes | no, no) == yes;
}

int askToSaveChanges(QWidget& parent, const QString& path) {
  return ask(parent, "Unsaved Changes", "Save the changes to " + QFileInfo(path).fileName() + "?",
             QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
}

}  // namespace cs

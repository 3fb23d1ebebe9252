#pragma once

#include <QTimer>
#include <random>

#include "app/window/main_window.h"
#include "tests/support/temp_folder.h"

class QDialog;
class QFileDialog;

namespace cs::test {

/// A user who does anything to the real window, and waits for nothing. It finds what there is to do
/// in the window's menus and widgets, and answers whatever opens. All its files are in one folder.
class Monkey {
 public:
  /// A verbose one prints each gesture before it makes it.
  explicit Monkey(unsigned seed, bool isVerbose = false);
  ~Monkey();

  void doAnything();

  /// The entry of any menu that starts so, if it is enabled.
  void choose(const QString& entry);
  void drop(const std::string& name);
  void quit();
  void truncateModel();
  void replaceModel();

  /// From now on it says yes to each question, and gives up unsaved edits.
  void beAgreeable() { isAgreeable_ = true; }
  /// Presses Stop until nothing is left to do.
  void calmDown();

  /// Another one, once the last has been closed.
  MainWindow& window();
  Document& document() { return window().document(); }
  const TempFolder& folder() const { return folder_; }

 private:
  int below(int64_t count) { return static_cast<int>(random_() % count); }
  template <class List>
  auto anyOf(const List& list) {
    return std::begin(list)[below(std::ssize(list))];
  }
  void note(const QString& gesture) const;

  void writeFiles();
  QString anyFile(const QStringList& patterns);
  void triggerAnyAction();
  void useAnyWidget(QWidget& root);
  void usePointer(QWidget& widget);
  void useKeys(QWidget& widget);
  void answer();
  void answer(QFileDialog& dialog);

  std::mt19937 random_;
  bool isVerbose_;
  bool isAgreeable_ = false;
  TempFolder folder_;
  QString folderBefore_;
  QTimer answering_;
  /// The dialog that a gesture is under way in.
  QDialog* inHand_ = nullptr;
  std::unique_ptr<MainWindow> window_;
};

}  // namespace cs::test

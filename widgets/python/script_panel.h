#pragma once

#include <optional>

#include "widgets/panel.h"
#include "widgets/python/script_file.h"

class QLabel;
class QMenu;
class QToolBar;

namespace cs {

class CodeEdit;
class Document;
struct EmbeddedFile;

/// An editor for hook scripts, which opens the attached one. Whoever saves the attached script,
/// it is attached again, also while the panel is closed.
class ScriptPanel : public Panel {
  Q_OBJECT

 public:
  explicit ScriptPanel(Document& document);

  /// Opens the panel at that line of the file, counted from 1. It runs nothing.
  void showSource(const QString& path, int line);
  /// Asks what to do with unsaved edits. False if the user would rather go on editing.
  bool settleEdits();
  /// Each entry starts a script, and attaches it.
  QMenu* templates() const { return templates_; }

  const QString& path() const { return edited_.path(); }
  /// The text, while it has unsaved edits.
  std::optional<QString> draft() const;
  /// Opens the file with this text as unsaved edits, and runs nothing. False if the user would
  /// rather go on with the edits that are there.
  bool restoreDraft(const QString& path, const QString& text);

 Q_SIGNALS:
  void draftChanged();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  QToolBar* makeToolBar();
  /// These return whether they succeeded, and else show why.
  bool open(const QString& path);
  bool load(const QString& path);
  bool save();
  void chooseFile();
  void chooseNewFile(const EmbeddedFile& source);
  void create(const QString& path, const EmbeddedFile& source);
  void toggleAttached();
  void attach(const QString& path);

  void followHooks();
  void followDisk();
  void followRun();
  bool isAttached() const;
  /// Marks the line of the open file that a traceback in it ends at.
  void showProblem(const QString& message);
  void refresh() override;

  Document& document_;
  CodeEdit* editor_;
  QMenu* templates_;
  QLabel* name_;
  QLabel* problem_;
  QAction* save_ = nullptr;
  QAction* revert_ = nullptr;
  QAction* attach_ = nullptr;
  ScriptFile edited_;
  ScriptFile attached_;
  /// The message of the run's error, once it has been shown.
  std::string runError_;
};

}  // namespace cs

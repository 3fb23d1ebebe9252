#pragma once

#include <QAction>

#include "widgets/python/script_file.h"

namespace cs {

class Document;

/// The user's file of rules: choosing it, adding to it, and loading it again whenever it is saved.
class RuleActions : public QObject {
  Q_OBJECT

 public:
  RuleActions(Document& document, QWidget& panel);

  QAction* const load;
  QAction* const write;
  QAction* const open;
  QAction* const unload;

 Q_SIGNALS:
  void sourceRequested(const QString& path, int line);
  void otherFileLoaded();

 private:
  void update();
  void loadFile(const QString& path);
  void writeFromSelection();
  void appendStub(const QString& path);

  Document& document_;
  QWidget& panel_;
  ScriptFile file_;
};

}  // namespace cs

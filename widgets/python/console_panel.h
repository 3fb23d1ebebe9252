#pragma once

#include "widgets/panel.h"

class QToolButton;

namespace cs {

class ConsoleInput;
class ConsoleOutput;
class Document;

/// What scripts print, and a Python prompt that sees the open model. It opens by itself for a
/// script's first output and for a traceback. Giving it the focus gives it to the prompt.
class ConsolePanel : public Panel {
  Q_OBJECT

 public:
  explicit ConsolePanel(Document& document);

 Q_SIGNALS:
  /// A line of a traceback was clicked.
  void sourceRequested(const QString& path, int line);

 private:
  void print(const QString& text, bool isError);
  void execute(const QString& source);
  void complete(const QString& text);
  void countCommands(int change);

  Document& document_;
  ConsoleOutput* output_;
  ConsoleInput* input_;
  QToolButton* interrupt_;
  int unfinishedCommands_ = 0;
  bool hasOpenedForOutput_ = false;
};

}  // namespace cs

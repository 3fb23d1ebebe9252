#pragma once

#include <QAction>
#include <functional>

#include "core/ir/model.h"

namespace cs {

class Document;
class ModelFacts;
struct Cut;

/// The edits by hand, and cutting the selection out. Each is enabled while it fits the selection.
class EditActions : public QObject {
  Q_OBJECT

 public:
  /// They and their dialogs belong to `window`.
  EditActions(Document& document, QWidget* window);

  const QList<QAction*>& all() const { return actions_; }

 private:
  void add(const char* name, const QString& text, void (EditActions::*perform)(),
           std::function<bool()> applies);
  void update();
  /// Null if there is none, or several.
  const Node* node() const;
  const Tensor* tensor() const;
  std::string tensorName() const;

  void rename();
  void changeOptions();
  void changeQuantization();
  void fixInputShape();
  void markOutput();
  void bypassOperator();
  void insertOperator();
  void swapOperator();
  void rewireOperands();
  void deleteSelection();
  void cutOutSelection();
  void cutOutShownSubgraph();
  void askWhereToCut(const QString& title, std::function<Cut(const ModelFacts&)> cut);

  Document& document_;
  QWidget* window_;
  QList<QAction*> actions_;
  std::vector<std::function<bool()>> conditions_;
};

}  // namespace cs

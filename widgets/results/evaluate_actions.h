#pragma once

#include <QObject>

#include "core/workspace/workspace.h"

class QAction;
class QMenu;
class QWidget;

namespace cs {

class Document;

/// A stack or a folder of samples takes the place of the inputs and their labels.
void useDataSet(InputRequest& request, const std::string& path);

/// All that sets up an evaluation, for the menu and for the panel's buttons. Each choice evaluates
/// anew.
class EvaluateActions : public QObject {
 public:
  EvaluateActions(Document& document, QWidget& panel);

  void addTo(QMenu& menu) const;
  QList<QAction*> choices() const;
  void changeInputs(std::function<void(InputRequest&)> change);

  QAction* const evaluate;
  QAction* const chooseFile;
  QAction* const chooseFolder;
  QAction* const chooseLabels;
  QAction* const chooseClasses;
  QAction* const chooseReference;
  QAction* const chooseMetric;
  QAction* const removeMetric;

 private:
  QAction* asking(const QString& text, const QString& tip, const QString& filter,
                  std::function<void(const std::string&)> chosen);
  void useData(const std::string& path);
  void evaluateAfter(Workspace::Command command);
  void update();

  Document& document_;
  QWidget& panel_;
};

}  // namespace cs

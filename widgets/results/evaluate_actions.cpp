#include "widgets/results/evaluate_actions.h"

#include <QMenu>

#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/parts.h"

namespace cs {

void useDataSet(InputRequest& request, const std::string& path) {
  request.sources = {InputSource::file(path)};
  request.splitsBatch = true;
  request.forgetLabels();
}

EvaluateActions::EvaluateActions(Document& document, QWidget& panel)
    : evaluate(makeAction(this, "&Evaluate", "Score the answers to every record of the inputs",
                          [this] { evaluateAfter({}); })),
      chooseFile(asking("Data &Set…", "A stack of samples, with or without labels", kTensorFiles,
                        [this](const std::string& path) { useData(path); })),
      chooseFolder(
          makeAction(this, "Data &Folder…", "Files of samples, perhaps in a folder for each class",
                     [this] {
                       askForFolder(*panel_.window(), "Data Folder",
                                    [this](const QString& path) { useData(path.toStdString()); });
                     })),
      chooseLabels(asking("&Labels…", "The right answer for each record",
                          "Labels (*.txt *.csv *.npy *.npz *.h5)",
                          [this](const std::string& path) {
                            changeInputs([path](InputRequest& request) {
                              request.labels = InputSource::file(path);
                            });
                          })),
      chooseClasses(asking("&Class Names…", "A line for each class, in the model's order",
                           "Text (*.txt *.csv)",
                           [this](const std::string& path) {
                             changeInputs([path](InputRequest& request) {
                               request.classes = InputSource::file(path);
                             });
                           })),
      chooseReference(
          asking("&Reference Model…", "A model to score too, such as the one before quantizing",
                 "Models (*.circle *.tflite *.litertlm *.task)",
                 [this](const std::string& path) {
                   evaluateAfter([path](Session& session) { session.setReference({path}); });
                 })),
      chooseMetric(asking("Python &Metric…",
                          "Runs a script, and scores by its function metric(outputs, label)",
                          kScriptFiles,
                          [this](const std::string& path) {
                            evaluateAfter([path](Session& session) { session.setMetric(path); });
                          })),
      removeMetric(
          makeAction(this, "Remo&ve the Metric", "",
                     [this] { evaluateAfter([](Session& session) { session.setMetric({}); }); })),
      document_(document),
      panel_(panel) {
  evaluate->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_A);
  connect(&document, &Document::evaluationChanged, this, &EvaluateActions::update);
  update();
}

QList<QAction*> EvaluateActions::choices() const {
  return {chooseFile,      chooseFolder, chooseLabels, chooseClasses,
          chooseReference, chooseMetric, removeMetric};
}

void EvaluateActions::addTo(QMenu& menu) const {
  menu.addAction(evaluate);
  menu.addSeparator();
  menu.addActions(choices());
}

QAction* EvaluateActions::asking(const QString& text, const QString& tip, const QString& filter,
                                 std::function<void(const std::string&)> chosen) {
  return makeAction(this, text, tip, [=, this, chosen = std::move(chosen)] {
    askWhatToOpen(*panel_.window(), QString(text).remove('&').remove("…"), filter,
                  [chosen](const QString& path) { chosen(path.toStdString()); });
  });
}

void EvaluateActions::useData(const std::string& path) {
  changeInputs([path](InputRequest& request) { useDataSet(request, path); });
}

void EvaluateActions::changeInputs(std::function<void(InputRequest&)> change) {
  evaluateAfter([change = std::move(change)](Session& session) {
    InputRequest request = session.state().inputs.request;
    change(request);
    session.setInputs(std::move(request));
  });
}

void EvaluateActions::evaluateAfter(Workspace::Command command) {
  document_.post(
      [command = std::move(command)](Session& session) {
        if (command) command(session);
        session.askForEvaluation();
      },
      "Reading the data");
}

void EvaluateActions::update() {
  for (QAction* action : choices() + QList{evaluate})
    action->setEnabled(document_.facts() != nullptr);
  removeMetric->setEnabled(!document_.state().metricPath.empty());
}

}  // namespace cs

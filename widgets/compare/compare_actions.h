#pragma once

#include <QPointer>

#include "core/workspace/session_state.h"
#include "widgets/latest_job.h"

class QAction;
class QMenu;

namespace cs {

class Document;

/// All that can be done about a comparison, for the menu and for the panel's buttons.
class CompareActions : public QObject {
 public:
  CompareActions(Document& document, QWidget& panel);

  void addTo(QMenu& menu) const;

  QAction* const chooseFile;
  QAction* const chooseFolder;
  QAction* const pasteLog;
  QAction* const runInTflite;
  QAction* const repeat;
  QAction* const tolerance;
  QAction* const whatIf;
  QAction* const repair;
  QAction* const setMatch;
  QAction* const removeMatch;
  QAction* const resetMatches;
  QAction* const sideBySide;
  QAction* const exportReport;
  QAction* const exportCulprit;

 private:
  void update();
  /// The selected operator's result, or kNoTensor.
  TensorId selectedResult() const;
  void compareWith(ReferenceSource source);
  /// Adds it to the corrections; without one, drops them all.
  void correct(std::optional<Correction> correction);
  void askWhatIf();
  void repairModel();
  void askForTolerance();
  void askForReference();
  void askForMatch();
  void askToCapture(const std::string& path);
  void askForSideBySide();
  /// The file is read if `loaded` is null.
  void showSideBySide(const std::string& path, const ModelPtr& loaded);
  void askWhereToExport();
  void askWhereToSaveCulprit();
  /// On the session's thread. `write` returns what it has written, for the status bar.
  void save(std::function<std::string(const SessionState&)> write);

  Document& document_;
  QWidget& panel_;
  QPointer<QWidget> sideBySide_;
  LatestJob job_;
};

}  // namespace cs

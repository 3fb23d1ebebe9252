#pragma once

#include <QObject>

#include "core/workspace/workspace.h"
#include "widgets/printed_batch.h"

namespace cs {

/// The GUI thread's view of the workspace: its latest state, signals for what changed in it, and
/// the one selection that all views share.
class Document : public QObject {
  Q_OBJECT

 public:
  explicit Document(const Session::ScriptingFactory& makeScripting = {});
  ~Document() override;

  const SessionState& state() const { return *state_; }
  /// Null until a model is open.
  FactsPtr facts() const { return state_->facts(); }

  /// Runs the command on the session's thread. An Error from it becomes `failed`. `title` is shown
  /// while it takes long, and `afterwards` runs here once `state` shows its effect.
  void post(Workspace::Command command, const QString& title = {},
            std::function<void()> afterwards = {});
  /// For a command that holds indices into the model: it is dropped if the model has changed.
  void postForModel(Workspace::Command command, const QString& title = {});
  /// Like `postForModel`, for a result: `command` returns what to do with it on this thread, which
  /// is dropped if the model or `receiver` is gone. It evicts a waiting query with the same `tag`.
  void query(QObject* receiver, std::function<std::function<void()>(Session&)> command,
             const void* tag = nullptr);
  /// Gives an empty value if the tensor has none yet, or with the reason if it cannot be had.
  /// `receiver` is the tag.
  void requestValue(QObject* receiver, TensorRef tensor,
                    std::function<void(Value, QString problem)> deliver);

  /// `state` shows it at once, also while a hook blocks the session.
  void markSaved(const FactsPtr& saved, const std::string& path);

  /// It ends the run.
  void changeOptions(std::function<void(RunOptions&)> change);
  /// Interrupts a script that keeps the run from pausing.
  void pause();
  void stop();
  /// Of a generation: on or back to before the turn that takes the token at that position.
  void goToToken(int64_t position);
  /// Cancels the command in progress, and interrupts Python.
  void interrupt();
  /// Whether all that was posted has been done and signalled, and no run is running.
  bool isIdle() const;

  /// The title of a command that is taking long; else empty.
  const QString& busyWith() const { return busyWith_; }

  /// Always valid for `facts`.
  const Selection& selection() const { return selection_; }
  void select(Selection selection);
  /// Selects, and has the graph scroll there.
  void reveal(Selection selection);
  /// kNoTensor if the selection has none.
  TensorRef selectedTensor() const;

  /// Operators that stand out from the rest, such as matches. A change of model clears them.
  const std::vector<NodeRef>& highlight() const { return highlight_; }
  void setHighlight(std::vector<NodeRef> nodes);

  const std::vector<TensorRef>& pinned() const { return state_->pinned; }
  void togglePinned(TensorRef tensor);

 Q_SIGNALS:
  /// Another file, a reload, an edit, an undo. `previous` is null for another file.
  void modelChanged(const cs::FactsPtr& previous);
  /// The path, the list of versions or which of them is saved.
  void historyChanged();
  /// The inputs or the signature.
  void inputsChanged();
  /// The run options or the history budget.
  void optionsChanged();
  /// Also while it is running.
  void runChanged();
  /// The run has come to rest, or there is none: any tensor may have another value.
  void valuesChanged();
  void breakpointsChanged();
  void pinnedChanged();
  void hooksChanged();
  /// The file of rules, what it holds, or why it does not load.
  void rulesChanged();
  void metricsChanged();
  /// The reference, the corrections, the comparison or whether one is under way.
  void comparisonChanged();
  /// The target, the findings or whether a check is under way.
  void checkChanged();
  /// The evaluation, whether one is under way, the form of the results or the metric.
  void evaluationChanged();
  /// The preview, or whether one is under way.
  void quantizationChanged();
  /// A version's verdict, or whether one is being found.
  void verdictsChanged();

  void selectionChanged();
  void revealRequested();
  void highlightChanged();

  /// What scripts print, in batches. A flood is cut short.
  void printed(const QString& text, bool isError);
  /// A script wants this in the tensor view.
  void valueShown(const QString& name, const cs::Value& value);
  /// Why a command failed. For a run that did, see `state().run.stop`.
  void failed(const QString& message);
  /// A passing remark for the status bar. Anyone may emit it.
  void remarked(const QString& message);
  void busyChanged();

 private:
  Workspace::Listener makeListener();
  /// From any thread.
  void later(std::function<void()> action);
  void receive(StatePtr state);
  void signalAnswers(const SessionState& was);
  void followRun();
  void noteCommand(const QString& title);
  void queuePrinted(const std::string& text, bool isError);
  void flushPrinted();

  StatePtr state_ = std::make_shared<SessionState>();
  /// The saves that the session has yet to hear of.
  std::vector<std::pair<FactsPtr, std::string>> unheardSaves_;
  Selection selection_;
  std::vector<NodeRef> highlight_;
  QString busyWith_;
  int64_t commandChanges_ = 0;
  int64_t restedAt_ = -1;
  size_t editsAtRest_ = 0;
  std::atomic<int> undelivered_ = 0;

  PrintedBatch printed_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace cs

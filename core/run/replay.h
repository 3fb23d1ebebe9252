#pragma once

#include <chrono>
#include <functional>
#include <stop_token>

#include "core/run/history.h"
#include "core/run/timeline.h"

namespace cs {

/// A run that can be at any step it has taken. Going back restores a checkpoint and steps forward
/// again, with kept results standing in for kernels. Only a step's first taking is observed.
class Replay : private Observer {
 public:
  /// Sees the results of each step, repeated ones too.
  using ResultWatcher = std::function<void(const OperatorEvent&)>;

  /// `interpreter` brings the state of earlier runs. The program must outlive the replay.
  Replay(Program& program, Interpreter interpreter, int32_t graph, std::vector<Value> inputs,
         int64_t budget);
  Replay(Program& program, std::shared_ptr<const Generation> generation, int64_t budget);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// May be null.
  void setObserver(Observer* observer);
  void setBudget(int64_t bytes) { history_.setBudget(bytes); }

  /// The number of steps that lie behind.
  int64_t position() const { return now_.position; }
  const Interpreter& interpreter() const { return now_.interpreter; }
  const Timeline& timeline() const { return timeline_; }
  int64_t historyBytes() const { return history_.bytes(); }
  const std::set<NodeRef>& throughFloat() const { return throughFloat_; }

  /// True inside the observer.
  bool isStepping() const { return watcher_ != nullptr; }

  struct Pause {
    NodeRef node;
    std::string message;
  };
  /// Takes a step, unless the observer asks for a pause before it. If it throws, nothing changed.
  std::optional<Pause> step(const ResultWatcher& watcher = {});
  /// Goes to `position` or somewhere before it, from where steps lead there.
  void rewind(int64_t position);

  /// The tensor's last value up to here, recomputed if it was dropped; empty if it has had none.
  Value value(TensorRef tensor, const std::stop_token& stop = {});
  /// Its last value up to `position`, if that is kept.
  Value keptValue(TensorRef tensor, int64_t position) const;

  /// Replaces that value, forgets what followed from it, and rewinds to before it. Values for all
  /// outputs of the current operator, which has not run yet, stand in for its kernel.
  void replaceValue(TensorRef tensor, Value value);
  /// Likewise for the last edit.
  void undoReplacement();
  std::vector<TensorRef> editedTensors() const;

 private:
  struct Replacement {
    TensorVersion version;
    Value value;
    bool standsIn = false;
  };

  void beforeOperator(const OperatorEvent& event) override;
  void afterOperator(const OperatorEvent& event) override;
  void runFinished(const Model& model, int32_t graph, std::span<const Value> outputs) override;

  bool isFirstTaking() const { return now_.position == timeline_.size(); }
  TensorVersion resultOf(NodeRef node, size_t output) const;
  const Replacement* findReplacement(TensorVersion version) const;
  std::vector<Value> knownOutputs(NodeRef node) const;
  void keepObserversOutputs(NodeRef node, std::span<const Value> outputs, bool standsIn);
  void observeBefore(const OperatorEvent& event);
  void arrive();
  void restore(int64_t position);
  void forgetFrom(int64_t position);
  Replacement replacementOf(TensorRef tensor, Value value) const;

  Program& program_;
  int32_t graph_;
  std::vector<Value> inputs_;
  History::Checkpoint now_;
  History history_;
  Timeline timeline_;
  std::vector<Replacement> userReplacements_;
  /// Outside the budget, since only the observer could compute them again.
  std::map<TensorVersion, Replacement> observerReplacements_;
  std::set<NodeRef> throughFloat_;

  Observer* observer_ = nullptr;
  bool hasAnnouncedRun_ = false;
  /// The step that the observer has been told of and paused before.
  int64_t announcedStep_ = -1;

  // Of the step being taken.
  const ResultWatcher* watcher_ = nullptr;
  std::optional<Pause> pause_;
  std::optional<std::chrono::steady_clock::time_point> kernelStart_;
  float kernelSeconds_ = 0;
  /// What `value` is recomputing.
  std::optional<Replacement> wanted_;
};

}  // namespace cs

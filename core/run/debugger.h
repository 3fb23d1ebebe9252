#pragma once

#include "core/run/breakpoint.h"
#include "core/run/replay.h"
#include "core/run/run_status.h"

namespace cs {

/// Steers a Replay towards a goal, and stops it at breakpoints.
class Debugger {
 public:
  Debugger(Program& program, Interpreter interpreter, int32_t graph, std::vector<Value> inputs,
           int64_t budget);
  Debugger(Program& program, const std::shared_ptr<const Generation>& generation, int64_t budget);

  Replay& replay() { return replay_; }
  const Replay& replay() const { return replay_; }
  /// Those that were set before keep their hit counts.
  void setBreakpoints(std::vector<ArmedBreakpoint> breakpoints);

  /// The run is running from now on, but only `advance` moves it.
  void resume(const Goal& goal);
  bool isRunning() const { return goal_.has_value(); }
  /// Takes one step of a running run. An error stops the run before the operator at fault.
  void advance();
  void pause();

  /// Both set the run running towards where it was.
  void replaceValue(TensorRef tensor, Value value);
  void undoReplacement();

  RunStatus status() const;

 private:
  bool isSeeking() const;
  bool hasReachedGoal() const;
  bool stopsAtBreakpointBefore();
  void takeStep();
  void stop(Stop::Reason reason, std::string message, NodeRef node);
  void returnTo(int64_t position);

  Program& program_;
  Replay replay_;
  std::vector<ArmedBreakpoint> breakpoints_;
  std::optional<Goal> goal_;
  /// Where the run was resumed. It does not stop there again, unless it has never stopped.
  int64_t resumedAt_ = 0;
  size_t resumedDepth_ = 0;
  bool hasStopped_ = false;
  Stop stop_;
  /// The operator that was completed last.
  NodeRef completed_;
  std::shared_ptr<const Generation> furthest_;
};

}  // namespace cs

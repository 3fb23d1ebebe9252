#include "core/run/debugger.h"

#include <algorithm>

#include "core/run/generation/generation.h"

namespace cs {

Debugger::Debugger(Program& program, Interpreter interpreter, int32_t graph,
                   std::vector<Value> inputs, int64_t budget)
    : program_(program),
      replay_(program, std::move(interpreter), graph, std::move(inputs), budget) {}

Debugger::Debugger(Program& program, const GenerationPtr& generation, int64_t budget)
    : program_(program), replay_(program, generation, budget), furthest_(generation) {}

void Debugger::setBreakpoints(std::vector<ArmedBreakpoint> breakpoints) {
  for (ArmedBreakpoint& each : breakpoints) {
    const auto earlier =
        std::ranges::find(breakpoints_, each.breakpoint(), &ArmedBreakpoint::breakpoint);
    if (earlier != breakpoints_.end()) each = *earlier;
  }
  breakpoints_ = std::move(breakpoints);
}

void Debugger::resume(const Goal& goal) {
  if (goal.kind == Goal::Kind::StepBack) {
    // On the way to a position, the run is anywhere before it.
    const bool isOnItsWay = goal_ && goal_->kind == Goal::Kind::Position;
    return resume({.kind = Goal::Kind::Position,
                   .position = (isOnItsWay ? goal_->position : replay_.position()) - 1});
  }
  goal_ = goal;
  if (goal.kind == Goal::Kind::Position) {
    goal_->position = std::max<int64_t>(goal.position, 0);
    replay_.rewind(goal_->position);
  }
  if (goal.kind == Goal::Kind::Token)
    replay_.rewind(replay_.timeline().firstStepOfToken(goal.position));
  resumedAt_ = replay_.position();
  resumedDepth_ = replay_.interpreter().frames().size();
  completed_ = {};
}

void Debugger::advance() {
  try {
    if (!hasStopped_ && replay_.position() == 0 && stopsAtBreakpointBefore()) return;
    if (!hasReachedGoal()) takeStep();
    if (!isRunning() || !hasReachedGoal()) return;
    const bool isAboutNext =
        goal_->kind == Goal::Kind::Operator || goal_->kind == Goal::Kind::Token;
    if (!isAboutNext || replay_.interpreter().isFinished()) return pause();
    stop(Stop::Reason::Goal, {}, replay_.interpreter().current());
  } catch (const std::exception& error) {
    stop(Stop::Reason::Error, messageOf(error), replay_.interpreter().current());
  }
}

void Debugger::pause() {
  const int64_t position = replay_.position();
  const bool onlyEntered = completed_.node == kNoNode && position > 0;
  stop(Stop::Reason::Goal, {}, onlyEntered ? replay_.timeline()[position - 1].node : completed_);
}

void Debugger::takeStep() {
  const int64_t step = replay_.position();
  const bool passesBreakpoints = isSeeking();
  const bool countsHits = !passesBreakpoints || step == replay_.timeline().size();
  std::optional<Stop> hit;
  completed_ = {};
  const auto pause = replay_.step([&](const OperatorEvent& event) {
    completed_ = event.node;
    if (!countsHits) return;
    for (ArmedBreakpoint& each : breakpoints_) {
      const auto reason = each.stopsAfter(event, program_.schedule(event.node.graph), step);
      if (reason && !hit) hit = {Stop::Reason::Breakpoint, *reason, event.node};
    }
  });
  if (replay_.position() == replay_.timeline().size())
    furthest_ = replay_.interpreter().generation();
  if (replay_.position() > step && countsHits) stopsAtBreakpointBefore();
  if (hit && !passesBreakpoints) stop(hit->reason, hit->message, hit->node);
  if (pause) stop(Stop::Reason::Hook, pause->message, pause->node);
}

bool Debugger::stopsAtBreakpointBefore() {
  const Goal::Kind kind = goal_->kind;
  if (replay_.interpreter().isFinished()) return false;
  // Stepping is a wish to move, which a breakpoint on the first operator should not swallow.
  const bool mayStop = (replay_.position() > resumedAt_ && !isSeeking()) ||
                       kind == Goal::Kind::End || kind == Goal::Kind::Operator;
  const NodeRef next = replay_.interpreter().current();
  for (ArmedBreakpoint& each : breakpoints_) {
    if (each.stopsBefore(program_.model(), replay_.interpreter(), replay_.position()) && mayStop &&
        isRunning())
      stop(Stop::Reason::Breakpoint, describe(each.breakpoint(), program_.model()), next);
  }
  return !isRunning();
}

bool Debugger::isSeeking() const {
  return goal_->kind == Goal::Kind::Position || goal_->kind == Goal::Kind::Token;
}

bool Debugger::hasReachedGoal() const {
  const Interpreter& interpreter = replay_.interpreter();
  if (interpreter.isFinished()) return true;
  const bool hasMoved = replay_.position() > resumedAt_;
  const size_t depth = interpreter.frames().size();
  switch (goal_->kind) {
    case Goal::Kind::End: return false;
    case Goal::Kind::StepInto: return hasMoved;
    case Goal::Kind::StepOver: return hasMoved && depth <= resumedDepth_;
    case Goal::Kind::StepOut: return depth < resumedDepth_;
    case Goal::Kind::Operator:
      return (hasMoved || !hasStopped_) && interpreter.current() == goal_->node;
    case Goal::Kind::StepBack:
    case Goal::Kind::Position: return replay_.position() >= goal_->position;
    case Goal::Kind::Token:
      return !interpreter.generation() || interpreter.generation()->turn().end > goal_->position;
  }
  return true;
}

void Debugger::stop(Stop::Reason reason, std::string message, NodeRef node) {
  goal_.reset();
  hasStopped_ = true;
  stop_ = {reason, std::move(message), node};
}

void Debugger::replaceValue(TensorRef tensor, Value value) {
  const int64_t position = replay_.position();
  replay_.replaceValue(tensor, std::move(value));
  returnTo(position);
}

void Debugger::undoReplacement() {
  const int64_t position = replay_.position();
  replay_.undoReplacement();
  returnTo(position);
}

void Debugger::returnTo(int64_t position) {
  for (ArmedBreakpoint& each : breakpoints_) {
    if (each.breakpoint().condition != Breakpoint::Condition::Before)
      each.forgetHitsFrom(std::max(position, replay_.timeline().size()));
  }
  resume({.kind = Goal::Kind::Position, .position = position});
}

RunStatus Debugger::status() const {
  const Interpreter& interpreter = replay_.interpreter();
  const Timeline& timeline = replay_.timeline();
  RunStatus status{
      .phase = isRunning()                ? RunStatus::Phase::Running
               : interpreter.isFinished() ? RunStatus::Phase::Finished
                                          : RunStatus::Phase::Paused,
      .position = replay_.position(),
      .timeline = timeline,
      .endStep = timeline.size(),
      .stop = isRunning() ? Stop() : stop_,
      .edited = replay_.editedTensors(),
      .throughFloat = replay_.throughFloat(),
      .historyBytes = replay_.historyBytes(),
      .generation = interpreter.generation(),
      .furthest = replay_.position() == timeline.size() ? interpreter.generation() : furthest_};
  const int32_t graph = interpreter.frames().front().graph;
  const std::vector<NodeId>& order = program_.schedule(graph).order;
  status.stepsAhead = order.end() - std::ranges::partition_point(order, [&](NodeId node) {
                        return timeline.hasRun({graph, node}, timeline.size());
                      });
  if (status.generation) {
    status.firstStep = timeline.firstStepOfToken(status.generation->turn().first);
    status.endStep = timeline.firstStepOfToken(status.generation->turn().end);
    status.stepsAhead = std::ssize(order);
    for (int64_t step = status.firstStep; step < status.endStep; ++step)
      status.stepsAhead -= timeline[step].depth == 0 ? 1 : 0;
  }
  if (interpreter.isFinished()) return status;
  for (const Frame& frame : interpreter.frames()) {
    status.stack.push_back(
        {interpreter.nodeOf(frame), frame.role, frame.loopPart != LoopPart::None, frame.iteration});
    const auto first = program_.schedule(frame.graph).order.begin();
    if (status.stack.size() > 1 || status.generation)
      status.stack.back().done.assign(first, first + frame.position);
  }
  return status;
}

}  // namespace cs

#pragma once

#include <set>

#include "core/ops/resource_state.h"
#include "core/run/observer.h"
#include "core/run/program.h"

namespace cs {

/// What lasts from one run to the next.
struct RunState {
  std::map<TensorRef, Value> variables;
  Resources resources;
  /// The subgraphs that CALL_ONCE has run.
  std::set<int64_t> initialized;
};

/// What a subgraph is to the WHILE that calls it.
enum class LoopPart : uint8_t { None, Condition, Body };

/// One subgraph being executed. A frame below the top is at the operator that called the next.
struct Frame {
  int32_t graph = 0;
  /// The program's.
  const Schedule* schedule = nullptr;
  /// In the schedule.
  int32_t position = 0;
  /// By tensor. A value is let go after its last use.
  std::vector<Value> values{};
  /// Of a subgraph: the word for what it is to its caller, such as "body".
  std::string role{};
  LoopPart loopPart = LoopPart::None;
  int64_t iteration = 0;
};

/// A state machine that executes one operator per step. Values are immutable and shared, so a copy
/// is a snapshot of the run.
class Interpreter {
 public:
  /// The program must outlive the interpreter.
  explicit Interpreter(Program& program) : program_(&program) {}

  void setObservers(std::vector<Observer*> observers) { observers_ = std::move(observers); }

  /// Begins a run of `graph`. The state of earlier runs stays.
  void start(int32_t graph, const std::vector<Value>& inputs);
  /// Begins a run that goes on from turn to turn. To observers, each turn is a run.
  void start(std::shared_ptr<const Generation> generation);
  /// As it stands before the current turn, or at the end. Null for any other run.
  const std::shared_ptr<const Generation>& generation() const { return generation_; }
  bool isFinished() const { return isFinished_; }
  /// The operator that the next step executes or enters; kNoNode if that step only ends the run.
  NodeRef current() const { return nodeOf(frames_.back()); }
  static NodeRef nodeOf(const Frame& frame) {
    const std::vector<NodeId>& order = frame.schedule->order;
    return {frame.graph, frame.position < std::ssize(order) ? order[frame.position] : kNoNode};
  }
  const std::vector<Frame>& frames() const { return frames_; }

  /// Executes the current operator, or enters its subgraph. If this throws, the error names the
  /// operator, and what was computed before it stays.
  void step();
  /// Starts, steps to the end and returns the outputs.
  std::vector<Value> run(int32_t graph, const std::vector<Value>& inputs);

  /// The value of a tensor that is live, a variable or a constant; empty for any other.
  Value peek(TensorRef tensor) const;
  /// Changes what `peek` would give, and what later operators read.
  void assign(TensorRef tensor, Value value);
  RunState& state() { return state_; }
  /// What a copy would keep in memory.
  int64_t heldBytes() const;

  /// Once finished.
  const std::vector<Value>& outputs() const { return outputs_; }
  /// Whether the operator's last execution took the shared float path.
  bool ranThroughFloat(NodeRef node) const { return throughFloat_.contains(node); }

 private:
  const Graph& graphOf(const Frame& frame) const { return program_->model().graphs[frame.graph]; }
  const Node& currentNode(const Frame& frame) const {
    return graphOf(frame).nodes[nodeOf(frame).node];
  }
  const Value* storedValue(TensorRef tensor) const;
  Value read(const Frame& frame, TensorId id, bool mayBeUnset);
  std::vector<Value> read(const Frame& frame, const std::vector<TensorId>& ids);
  /// Between the two, the plan has none, so a failed or nested step finds nothing stale.
  std::vector<Value> borrowOperands(NodePlan& plan);
  void returnOperands(NodePlan& plan, std::vector<Value>& operands) const;
  Frame makeFrame(int64_t graph, std::span<const Value> arguments);

  void enter(int32_t graph, const std::vector<Value>& inputs);
  void execute(NodeRef node);
  void runKernel(NodePlan& plan, std::vector<Value>& inputs);
  void enterSubgraph(NodeRef node, const std::vector<Value>& inputs);
  void push(const SubgraphCall& call, std::span<const Value> arguments);
  void leaveSubgraph();
  void complete(std::vector<Value>& outputs);
  void finish();
  void countStep();
  /// Returns the outputs that stand in for the kernel's, if any.
  std::vector<Value> notifyBefore(NodeRef node, std::span<const Value> inputs);
  /// Leaves the outputs as the observers want them.
  void notifyAfter(NodeRef node, std::span<const Value> inputs, std::vector<Value>& outputs);

  Program* program_;
  std::vector<Observer*> observers_;
  std::vector<Frame> frames_;
  RunState state_;
  std::shared_ptr<const Generation> generation_;
  std::map<TensorRef, Value> assignedConstants_;
  std::vector<Value> outputs_;
  std::set<NodeRef> throughFloat_;
  int64_t stepCount_ = 0;
  bool isFinished_ = true;
};

}  // namespace cs

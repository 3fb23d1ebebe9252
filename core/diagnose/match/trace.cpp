#include "core/diagnose/match/trace.h"

namespace cs {
namespace {

class Tracer : public Observer {
 public:
  Tracer(Trace& trace, Guide guide) : trace_(trace), guide_(guide) {}

  void runStarted(const Model& model, int32_t graph, std::span<const Value> inputs) override {
    graph_ = graph;
    trace_.resize(model.graphs[graph].tensors.size());
    for (size_t i = 0; i < inputs.size(); ++i) trace_[model.graphs[graph].inputs[i]] = inputs[i];
  }

  void afterOperator(const OperatorEvent& event) override {
    if (event.node.graph != graph_) return;
    const Node& node = event.model.graphs[graph_].nodes[event.node.node];
    event.intervention.outputs.resize(event.outputs.size());
    for (size_t i = 0; i < event.outputs.size(); ++i) {
      if (node.outputs[i] == kNoTensor || !event.outputs[i]) continue;
      trace_[node.outputs[i]] = event.outputs[i];
      event.intervention.outputs[i] = guide_(node.outputs[i], event.outputs[i]);
    }
  }

 private:
  Trace& trace_;
  Guide guide_;
  int32_t graph_ = 0;
};

}  // namespace

Trace traceRun(Runner& runner, const std::vector<Value>& inputs) {
  return traceRun(runner, inputs, [](TensorId, const Value&) { return Value(); });
}

Trace traceRun(Runner& runner, const std::vector<Value>& inputs, Guide guide, Observer* first) {
  Trace trace;
  Tracer tracer(trace, guide);
  first ? runner.run(inputs, {first, &tracer}) : runner.run(inputs, {&tracer});
  return trace;
}

}  // namespace cs

#include "core/analysis/compare/trace.h"

#include "core/base/cancel.h"

namespace cs {
namespace {

class Tracer : public Observer {
 public:
  Tracer(Trace& trace, Guide guide) : trace_(trace), guide_(guide) {}

  void runStarted(const Model& model, int32_t graph, std::span<const Value> inputs) override {
    trace_.resize(model.graphs[graph].tensors.size());
    for (size_t i = 0; i < inputs.size(); ++i) trace_[model.graphs[graph].inputs[i]] = inputs[i];
  }

  void afterOperator(const OperatorEvent& event) override {
    if (event.node.graph != 0) return;
    const Node& node = event.model.graphs[0].nodes[event.node.node];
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
};

}  // namespace

Trace traceRun(Interpreter& interpreter, const std::vector<Value>& inputs,
               const std::stop_token& stop) {
  return traceRun(interpreter, inputs, stop, [](TensorId, const Value&) { return Value(); });
}

Trace traceRun(Interpreter& interpreter, const std::vector<Value>& inputs,
               const std::stop_token& stop, Guide guide) {
  Trace trace;
  Tracer tracer(trace, guide);
  interpreter.setObservers({&tracer});
  for (interpreter.start(0, inputs); !interpreter.isFinished(); interpreter.step())
    throwIfCancelled(stop);
  interpreter.setObservers({});
  return trace;
}

}  // namespace cs

#include "core/quantize/range_edit.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/compare/float_operator.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"
#include "core/passes/hand_edits.h"
#include "core/passes/reencoding.h"
#include "core/run/trial.h"

namespace cs {
namespace {

void requireAdjustable(const Graph& graph, TensorId tensor) {
  const Tensor& own = graph.tensors[tensor];
  require(own.type.isQuantized() && !own.data && elementSize(own.type.dtype) <= 2,
          "only a quantized input or result of 8 or 16 bits has a range to choose");
  const Topology topology(graph);
  for (const TensorId id : sameScaleGroup(graph, tensor)) {
    if (topology.producer(id) == kNoNode) continue;
    const Node& maker = graph.nodes[topology.producer(id)];
    require(operatorOf(maker).scaling <= Scaling::Shared,
            "the kernel of {} demands the range that it has", operatorName(maker));
  }
}

/// Computes in float each operator that brings values into the group.
class Unclipper : public Observer {
 public:
  Unclipper(int32_t graph, const std::vector<TensorId>& group) : graph_(graph), group_(group) {}

  void afterOperator(const OperatorEvent& event) override {
    const Graph& graph = event.model.graphs[event.node.graph];
    const Node& node = graph.nodes[event.node.node];
    if (event.node.graph != graph_ || std::ranges::count(group_, node.output()) == 0) return;
    std::vector<Value> results = node.code == Op::Quantize
                                     ? std::vector{event.inputs[0]}
                                     : FloatOperator(event.model, graph, node)
                                           .run({event.inputs.begin(), event.inputs.end()});
    see(results.empty() ? event.outputs[0] : results[0]);
  }

  void see(const Value& value) { range.widen(rangeOf(realsOf(value).as<float>())); }

  Range range;

 private:
  int32_t graph_;
  const std::vector<TensorId>& group_;
};

}  // namespace

std::string spell(Range range) { return fmt::format("{:.6g}, {:.6g}", range.least, range.most); }

PassResult setRange(const Model& model, TensorRef tensor, const std::string& range) {
  const Graph& graph = model.graphs[tensor.graph];
  requireAdjustable(graph, tensor.tensor);
  const std::vector<float> ends = parseReals(range);
  require(ends.size() == 2 && ends[0] < ends[1] && std::isfinite(ends[1] - ends[0]),
          "a range is two numbers, the lesser first, and not '{}'", printable(range));
  const TensorType encoding =
      encodingFor({ends[0], ends[1]}, graph.tensors[tensor.tensor].type.dtype);
  return setQuantization(model, tensor, fmt::format("{}", encoding.scale()),
                         fmt::format("{}", encoding.zeroPoint()));
}

Range suggestRange(const ModelPtr& model, TensorRef tensor, const TrialSetup& setup) {
  const Graph& graph = model->graphs[tensor.graph];
  requireAdjustable(graph, tensor.tensor);
  const std::vector<TensorId> group = sameScaleGroup(graph, tensor.tensor);
  Trial trial(model, setup);
  require(!trial.records().isRandom(), "a range needs data, and the inputs are random");
  std::vector<Runner> runners = trial.runners();
  Range range;
  trial.run([&](size_t lane, const InputRecord& record) {
    Unclipper unclipper(tensor.graph, group);
    for (size_t i = 0; i < record.values.size() && trial.entry().graph == tensor.graph; ++i) {
      if (std::ranges::count(group, graph.inputs[i]) > 0)
        unclipper.see(record.given.empty() ? record.values[i] : record.given[i]);
    }
    runners[lane].run(record.values, {&unclipper});
    return [&range, own = unclipper.range] { range.widen(own); };
  });
  require(range.least < range.most && std::isfinite(range.amplitude()),
          "the records give it no finite range");
  return range;
}

}  // namespace cs

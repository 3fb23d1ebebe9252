#include "core/diagnose/compare/mended_run.h"

#include <algorithm>

#include "core/compute/encoding.h"

namespace cs {
namespace {

class Mender : public Observer {
 public:
  Mender(const DataFlow& flow, const Mends& mends)
      : flow_(flow), mends_(mends), trace_(flow.graph().tensors.size()) {}

  Trace run(Runner& runner, const RecordInputs& inputs) {
    for (size_t i = 0; i < inputs.values.size(); ++i) {
      const TensorId id = flow_.graph().inputs[i];
      if (mends_.contains(id)) unrounded_[id] = mends_.at(id)(realsOf(inputs.given[i]));
    }
    runner.run(inputs.values, {this});
    return std::move(trace_);
  }

  void afterOperator(const OperatorEvent& event) override {
    if (event.node.graph != flow_.index()) return;
    const Node& node = flow_.graph().nodes[event.node.node];
    std::vector<Value> better = inFloat(event, node);
    better.resize(event.outputs.size());
    event.intervention.outputs.resize(event.outputs.size());
    for (size_t i = 0; i < event.outputs.size(); ++i) {
      const TensorId id = node.outputs[i];
      const Value& stored = event.outputs[i];
      if (id == kNoTensor || !stored) continue;
      const bool isMended = mends_.contains(id);
      if (isMended) better[i] = mends_.at(id)(better[i] ? better[i] : realsOf(stored));
      trace_[id] = stored;
      if (!better[i] || better[i].shape() != stored.shape()) continue;
      trace_[id] = event.intervention.outputs[i] = encodedAs(better[i], stored.type());
      const bool keeps =
          isMended ? !sameEncoding(better[i].type(), stored.type()) : inheritsScale(node, stored);
      if (keeps && stored.type().isQuantized()) trace_[id] = unrounded_[id] = better[i];
    }
  }

 private:
  bool inheritsScale(const Node& node, const Value& result) const {
    return std::ranges::any_of(node.inputs, [&](TensorId id) {
      return unrounded_.contains(id) && sameEncoding(flow_.typeOf(id), result.type());
    });
  }

  /// Nothing if no mended tensor is involved, or if the result from the stored values must stand.
  std::vector<Value> inFloat(const OperatorEvent& event, const Node& node) const {
    if (std::ranges::none_of(node.inputs, [&](TensorId id) { return unrounded_.contains(id); }) &&
        std::ranges::none_of(node.outputs, [&](TensorId id) { return mends_.contains(id); }))
      return {};
    std::vector<Value> operands(event.inputs.begin(), event.inputs.end());
    for (size_t i = 0; i < operands.size(); ++i) {
      if (unrounded_.contains(node.inputs[i])) operands[i] = unrounded_.at(node.inputs[i]);
    }
    return FloatOperator(event.model, flow_.graph(), node).run(std::move(operands));
  }

  const DataFlow& flow_;
  const Mends& mends_;
  std::map<TensorId, Value> unrounded_;
  Trace trace_;
};

}  // namespace

Trace runMended(const DataFlow& flow, Runner& runner, const RecordInputs& inputs,
                const Mends& mends) {
  return Mender(flow, mends).run(runner, inputs);
}

std::vector<ErrorSums> errorsByPart(const DataFlow& flow, TensorId tensor, const Value& own,
                                    const Value& reference) {
  if (!own || !reference || own.shape() != reference.shape() || own.count() == 0) return {};
  const Node* node = flow.producer(flow.beforeEncoding(tensor));
  if (!node || node->code != Op::Concatenation || !flow.typeOf(node->output()).isQuantized())
    return errorsByChannel(own, reference, {});
  const int64_t given = node->options.integer("axis");
  const int64_t axis = given < 0 ? given + own.type().rank() : given;
  const AxisSplit split = splitAt(own.shape(), axis);
  Ints ends;
  for (const TensorId id : node->inputs) {
    const TensorType& type = flow.typeOf(id);
    ends.push_back((ends.empty() ? 0 : ends.back()) + (axis < type.rank() ? type.dim(axis) : 0));
  }
  if (ends.back() != split.size) return errorsByChannel(own, reference, {});
  // Short runs are summed as columns, which takes fewer calls.
  constexpr int64_t kShortRun = 64;
  const int64_t columns = split.inner < kShortRun ? split.inner : 1;
  const std::vector<ErrorSums> slices =
      errorsByChannel(own, reference, {split.size * columns, split.inner / columns});
  std::vector<ErrorSums> parts(ends.size());
  for (int64_t part = 0, slice = 0; part < std::ssize(ends); ++part) {
    for (; slice < ends[part] * columns; ++slice) parts[part] += slices[slice];
  }
  return parts;
}

void addParts(std::vector<ErrorSums>& sums, const std::vector<ErrorSums>& more) {
  sums.resize(std::max(sums.size(), more.size()));
  for (size_t i = 0; i < more.size(); ++i) sums[i] += more[i];
}

}  // namespace cs

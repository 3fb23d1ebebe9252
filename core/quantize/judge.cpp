#include "core/quantize/judge.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/compute/encoding.h"
#include "core/diagnose/evaluate/evaluation.h"

namespace cs {
namespace {

constexpr int64_t kMostKept = 128;

class Subset final : public Records {
 public:
  Subset(RecordsPtr all, Ints indices) : all_(std::move(all)), indices_(std::move(indices)) {}

  int64_t size() const override { return std::ssize(indices_); }
  bool isCollection() const override { return true; }
  bool isSequence() const override { return all_->isSequence(); }
  Provenance provenance() const override { return all_->provenance(); }
  ClassNames classNames() const override { return all_->classNames(); }

 private:
  InputRecord load(int64_t index) const override { return all_->read(indices_[index]); }

  RecordsPtr all_;
  Ints indices_;
};

/// Keeps the values of some tensors of one graph.
class Keeper : public Observer {
 public:
  Keeper(int32_t graph, const std::vector<TensorId>& tensors)
      : values(tensors.size()), graph_(graph), tensors_(tensors) {}

  void afterOperator(const OperatorEvent& event) override {
    const Node& node = event.model.graphs[event.node.graph].nodes[event.node.node];
    for (size_t i = 0; i < tensors_.size() && event.node.graph == graph_; ++i) {
      const size_t at = std::ranges::find(node.outputs, tensors_[i]) - node.outputs.begin();
      if (at < event.outputs.size()) values[i] = event.outputs[at];
    }
  }

  std::vector<Value> values;

 private:
  int32_t graph_;
  const std::vector<TensorId>& tensors_;
};

}  // namespace

RecordsPtr subsetOf(RecordsPtr records, Ints indices) {
  return std::make_shared<Subset>(std::move(records), std::move(indices));
}

Judge::Judge(ModelPtr source, TrialSetup heldOut, bool measuresAgreement)
    : source_(std::move(source)),
      setup_(std::move(heldOut)),
      graph_(entryPoint(*source_, setup_.signature).graph),
      measuresAgreement_(measuresAgreement),
      yardstick_(source_->graphs[graph_]),
      exact_(std::min(records(), kMostKept)) {
  bool hasLabels = false;
  run(source_, yardstick_.tensors(), [&](int64_t record, const std::vector<Value>& values) {
    return [&, record, values] {
      hasLabels = hasLabels || setup_.records->read(record).label;
      exact_[record] = values;
    };
  });
  try {
    if (hasLabels)
      floatAccuracy_ =
          evaluate(source_, nullptr, setup_, {.triesPreprocessing = false}).own.accuracy();
  } catch (const Error&) {
    // Folders that are no classes are no reason not to calibrate.
    if (!setup_.records->classNames().areFolders) throw;
  }
}

void Judge::run(const ModelPtr& model, const std::vector<TensorId>& tensors, Take take) const {
  TrialSetup setup = setup_;
  Ints kept(exact_.size());
  std::iota(kept.begin(), kept.end(), 0);
  setup.records = subsetOf(setup_.records, kept);
  Trial trial(model, setup);
  std::vector<Runner> runners = trial.runners();
  const Graph& graph = model->graphs[graph_];
  trial.run([&](size_t lane, const InputRecord& record) {
    std::vector<Value> inputs = record.values;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const TensorType& type = graph.tensors[graph.inputs[i]].type;
      if (type.dtype != inputs[i].dtype()) inputs[i] = encodedAs(inputs[i], type);
    }
    Keeper keeper(graph_, tensors);
    runners[lane].run(inputs, {&keeper});
    return take(record.index, keeper.values);
  });
}

Standing Judge::standingOf(const PassResult& quantized) const {
  const auto model = std::make_shared<const Model>(quantized.model);
  std::vector<TensorId> tensors;
  for (const TensorId id : yardstick_.tensors())
    tensors.push_back(quantized.logs[graph_].tensorMap[id]);
  std::vector<Yardstick::Sums> total;
  run(model, tensors, [&](int64_t record, const std::vector<Value>& values) {
    return [&total, sums = yardstick_.measure(values, exact_[record])] {
      Yardstick::add(total, sums);
    };
  });
  Standing standing{Yardstick::noisesOf(total)};
  if (!floatAccuracy_ && !measuresAgreement_) return standing;
  // The records fit the float model, so that one leads, and the quantized one is its reference.
  const Reference follower = referenceToSubgraph(model, "the quantized model", graph_);
  const Evaluation evaluation = evaluate(source_, &follower, setup_, {.triesPreprocessing = false});
  standing.accuracy = evaluation.reference->accuracy();
  if (!evaluation.agreement.confusion.empty()) standing.agreement = evaluation.agreement.accuracy();
  return standing;
}

}  // namespace cs

#include "core/quantize/calibration.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

class Watcher : public Observer {
 public:
  explicit Watcher(Watch watch) : watch_(watch) {}

  void beforeOperator(const OperatorEvent& event) override {
    const Graph& graph = event.model.graphs[event.node.graph];
    const Node& node = graph.nodes[event.node.node];
    for (size_t i = 0; i < event.inputs.size() && event.node.graph != entry; ++i) {
      if (std::ranges::count(graph.inputs, node.inputs[i]) > 0)
        show({event.node.graph, node.inputs[i]}, event.inputs[i]);
    }
  }

  void afterOperator(const OperatorEvent& event) override {
    const Node& node = event.model.graphs[event.node.graph].nodes[event.node.node];
    for (size_t i = 0; i < event.outputs.size(); ++i) {
      Value other = show({event.node.graph, node.output(i)}, event.outputs[i]);
      if (!other) continue;
      event.intervention.outputs.resize(event.outputs.size());
      event.intervention.outputs[i] = std::move(other);
    }
  }

  Value show(TensorRef tensor, const Value& value) const {
    return tensor.tensor != kNoTensor && value && value.dtype() == DType::Float32
               ? watch_(tensor, value)
               : Value();
  }

  int32_t entry = 0;

 private:
  Watch watch_;
};

}  // namespace

std::vector<Value> runWatched(Runner& runner, const Model& model, int32_t graph,
                              std::vector<Value> inputs, Watch watch) {
  Watcher watcher(watch);
  watcher.entry = graph;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (Value other = watcher.show({graph, model.graphs[graph].inputs[i]}, inputs[i]))
      inputs[i] = std::move(other);
  }
  return runner.run(inputs, {&watcher});
}

void forEachSample(const ModelPtr& model, const Samples& samples,
                   FunctionRef<Trial::Conclusion(FunctionRef<void(Watch)> run)> work) {
  for (const TrialSetup& setup : samples) {
    Trial trial(model, setup);
    std::vector<Runner> runners = trial.runners();
    trial.run([&](size_t lane, const InputRecord& record) {
      const auto run = [&](Watch watch) {
        runWatched(runners[lane], *model, trial.entry().graph, record.values, watch);
      };
      return record.name.empty() ? work(run)
                                 : withContext(printable(record.name), [&] { return work(run); });
    });
  }
}

Observed Observed::of(const Value& value) {
  constexpr int64_t kMostChannels = 16384;
  const std::span<const float> numbers = value.as<float>();
  if (numbers.empty()) return {};
  const int64_t last = value.shape().empty() ? 1 : value.shape().back();
  const int64_t count = last > kMostChannels ? 1 : last;
  // Few channels are taken several rows at a time, so that the loop is long enough for vectors.
  int64_t width = count;
  while (width < 64 && std::ssize(numbers) % (2 * width) == 0) width *= 2;
  std::vector<float> least(width, INFINITY);
  std::vector<float> most(width, -INFINITY);
  std::vector<float> squares(width);
  for (const float* row = numbers.data(); row != numbers.data() + numbers.size(); row += width) {
    for (int64_t i = 0; i < width; ++i) {
      least[i] = row[i] < least[i] ? row[i] : least[i];
      most[i] = row[i] > most[i] ? row[i] : most[i];
      squares[i] += row[i] * row[i];
    }
  }
  Observed observed;
  observed.channels.resize(count);
  observed.squares.resize(count);
  observed.rows = std::ssize(numbers) / count;
  for (int64_t i = 0; i < width; ++i) {
    observed.channels[i % count].widen(std::isnan(squares[i]) ? Range{-INFINITY, INFINITY}
                                                              : Range{least[i], most[i]});
    observed.squares[i % count] += squares[i];
  }
  return observed;
}

void Observed::mergeChannels() {
  rows *= std::ssize(channels);
  channels = {range()};
  squares = {std::accumulate(squares.begin(), squares.end(), 0.0)};
}

void Observed::add(const Observed& other) {
  if (other.channels.empty()) return;
  if (channels.empty()) {
    *this = other;
  } else if (channels.size() != other.channels.size()) {
    Observed merged = other;
    merged.mergeChannels();
    mergeChannels();
    add(merged);
  } else {
    for (size_t c = 0; c < channels.size(); ++c) {
      channels[c].widen(other.channels[c]);
      squares[c] += other.squares[c];
    }
    rows += other.rows;
  }
}

Range Observed::range() const {
  Range all;
  for (const Range each : channels) all.widen(each);
  return all;
}

Calibration calibrate(const ModelPtr& model, const Samples& samples) {
  Calibration all(*model);
  forEachSample(model, samples, [&](FunctionRef<void(Watch)> run) -> Trial::Conclusion {
    const auto own = std::make_shared<Calibration>(*model);
    run([&](TensorRef tensor, const Value& value) {
      const Observed observed = Observed::of(value);
      const Graph& graph = model->graphs[tensor.graph];
      // An attention mask may well be infinite.
      if (tensor.graph == 0 && !observed.channels.empty() && observed.range().most == INFINITY &&
          std::ranges::count(graph.inputs, tensor.tensor) > 0)
        fail("the input '{}' holds NaN or infinity, which no range can be fitted to",
             printable(tensorLabel(graph, tensor.tensor)));
      (*own)[tensor].add(observed);
      return Value();
    });
    return [&all, own] {
      own->forEach([&](TensorRef tensor, const Observed& observed) { all[tensor].add(observed); });
    };
  });
  return all;
}

}  // namespace cs

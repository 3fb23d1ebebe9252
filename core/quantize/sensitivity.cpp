#include "core/quantize/sensitivity.h"

#include <algorithm>

#include "core/analysis/model_facts.h"
#include "core/compute/encoding.h"
#include "core/ir/convert.h"
#include "core/quantize/folds.h"
#include "core/quantize/judge.h"
#include "core/quantize/scale_plan.h"

namespace cs {
namespace {

/// The noise of a result that has the right size and the wrong sign.
constexpr double kRuin = 4;

/// Tensors of the probed graph that are rounded together, and where the noise that this makes goes.
struct Disturbance {
  std::vector<TensorId> tensors;
  TensorType encoding;
  Noises* noises;
};

/// Gives one operator its own copy of a tensor, which can then be rounded for it alone.
TensorId tap(Graph& graph, NodeId reader, TensorId tensor) {
  const auto copy = static_cast<TensorId>(graph.tensors.size());
  Tensor like = graph.tensors[tensor];
  like.data = nullptr;
  graph.tensors.push_back(std::move(like));
  std::ranges::replace(graph.nodes[reader].inputs, tensor, copy);
  graph.nodes.push_back({.code = Op::Cast, .inputs = {tensor}, .outputs = {copy}});
  return copy;
}

/// So many that all the runs together take some seconds.
Ints recordsFor(const ModelPtr& model, size_t runs, int64_t available) {
  constexpr double kWork = 3e11;
  // Memory traffic and the operators' own overhead, in the time of multiply-adds.
  const Cost cost = ModelFacts(model).totalCost();
  const double each = static_cast<double>(cost.macs) + 10 * static_cast<double>(cost.bytes);
  const double most = std::clamp(kWork / (each * static_cast<double>(runs + 1)), 3.0, 48.0);
  return evenlySpread(static_cast<int64_t>(most), available);
}

void measure(const ModelPtr& probed, const Yardstick& yardstick,
             const std::vector<Disturbance>& disturbances, TrialSetup setup) {
  setup.records =
      subsetOf(setup.records, recordsFor(probed, disturbances.size(), setup.records->size()));
  Trial trial(probed, setup);
  const int32_t graph = trial.entry().graph;
  std::vector<Runner> runners = trial.runners();
  std::vector<std::vector<Yardstick::Sums>> totals(disturbances.size());
  trial.run([&](size_t lane, const InputRecord& record) {
    const auto runWith = [&](const Disturbance& disturbance) {
      std::vector<Value> values(yardstick.tensors().size());
      Runner runner = runners[lane].stateless();
      runWatched(runner, *probed, graph, record.values, [&](TensorRef tensor, const Value& value) {
        if (tensor.graph != graph) return Value();
        Value rounded = std::ranges::count(disturbance.tensors, tensor.tensor) > 0
                            ? dequantize(encodedAs(value, disturbance.encoding))
                            : Value();
        for (size_t i = 0; i < values.size(); ++i) {
          if (yardstick.tensors()[i] == tensor.tensor) values[i] = rounded ? rounded : value;
        }
        return rounded;
      });
      return values;
    };
    const std::vector<Value> exact = runWith({});
    std::vector<std::vector<Yardstick::Sums>> own;
    for (const Disturbance& each : disturbances)
      own.push_back(yardstick.measure(runWith(each), exact));
    return [&totals, own = std::move(own)] {
      for (size_t i = 0; i < own.size(); ++i) Yardstick::add(totals[i], own[i]);
    };
  });
  for (size_t i = 0; i < totals.size(); ++i) {
    *disturbances[i].noises = Yardstick::noisesOf(totals[i]);
    // A result that is ruined cannot be ruined much further, nor can NaN be taken out of a sum.
    for (double& noise : *disturbances[i].noises) noise = noise < kRuin ? noise : kRuin;
  }
}

}  // namespace

std::vector<RoundingSite> measureSites(const ModelPtr& model, const Precisions& precisions,
                                       const Ranges& ranges, DType dtype, TrialSetup setup) {
  const int32_t index = entryPoint(*model, setup.signature).graph;
  const Graph& graph = model->graphs[index];
  const Topology topology(graph);
  const ScalePlan plan(graph, precisions[index], ranges.ofGraph(index));
  const auto isInteger = [&](NodeId id) {
    return id != kNoNode && activationTypeOf(precisions[index][id].precision) == dtype;
  };
  std::map<size_t, std::vector<TensorId>> groups;
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (isFloatActivation(graph, id) &&
        (isInteger(topology.producer(id)) || std::ranges::any_of(topology.readers(id), isInteger)))
      groups[plan.groupOf(id, dtype)].push_back(id);
  }

  const auto probed = std::make_shared<Model>(*model);
  std::vector<RoundingSite> sites(groups.size());
  std::vector<Disturbance> disturbances;
  for (auto site = sites.begin(); const auto& [root, tensors] : groups) {
    const TensorType encoding = plan.encodingOf(tensors[0], dtype);
    disturbances.push_back({tensors, encoding, &site->noises});
    for (const TensorId id : tensors) {
      if (isInteger(topology.producer(id))) site->makers.push_back(topology.producer(id));
    }
    std::set<std::pair<NodeId, TensorId>> reads;
    for (const TensorId id : tensors) {
      for (const NodeId reader : topology.readers(id)) {
        if (isInteger(reader) && std::ranges::count(site->makers, reader) == 0)
          reads.emplace(reader, id);
      }
    }
    site->readers.reserve(reads.size());
    for (const auto& [reader, id] : reads) {
      Noises& noises = site->readers.emplace_back(RoundingSite::Reader{reader}).noises;
      if (reads.size() > 1)
        disturbances.push_back({{tap(probed->graphs[index], reader, id)}, encoding, &noises});
    }
    ++site;
  }
  measure(probed, Yardstick(graph), disturbances, std::move(setup));
  for (RoundingSite& site : sites) {
    if (site.readers.size() == 1) site.readers[0].noises = site.noises;
  }
  return sites;
}

}  // namespace cs

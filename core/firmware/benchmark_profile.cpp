#include <algorithm>

#include "core/analysis/seconds.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/firmware/profile_matching.h"

namespace cs {
namespace {

constexpr std::string_view kAnotherModel = "it is the profile of another model";
constexpr std::string_view kWithoutDelegate =
    "run benchmark_model with --use_xnnpack=false and no other delegate";

/// The CSV form turns commas into tabs, and a terminal tabs into blanks.
std::string withoutSeparators(std::string names) {
  std::erase_if(names, [](char c) { return c == ',' || c == '\t' || c == ' '; });
  return names;
}

/// TFLite calls a tensor without a name "Unknown", and one with an empty name nothing.
std::string outputsOf(const Graph& graph, const Node& node, const std::string& nameless) {
  std::string names;
  for (const TensorId id : node.outputs)
    names +=
        !graph.hasTensor(id) || graph.tensors[id].name.empty() ? nameless : graph.tensors[id].name;
  return withoutSeparators("[" + names + "]");
}

bool isDelegated(const BenchmarkRow& row) {
  return row.outputs.empty() || lowerCase(row.type).find("delegate") != std::string::npos;
}

class OperatorFinder {
 public:
  explicit OperatorFinder(const Model& model) : model_(model) {
    for (int32_t index = 0; index < std::ssize(model.graphs); ++index) {
      const Graph& graph = model.graphs[index];
      for (NodeId node = 0; node < std::ssize(graph.nodes); ++node)
        byOutputs_.insert({{index, outputsOf(graph, graph.nodes[node], "")}, node});
    }
  }

  NodeRef operatorOf(const BenchmarkRow& row) const {
    const std::string outputs = withoutSeparators(row.outputs);
    const auto named = byOutputs_.find({row.graph, outputs});
    const int64_t index = row.node.value_or(named == byOutputs_.end() ? kNoNode : named->second);
    require(model_.hasGraph(row.graph) && index >= 0 &&
                index < std::ssize(model_.graphs[row.graph].nodes),
            "{}: line {} has {} {}, which this model lacks", kAnotherModel, row.line,
            printable(row.type), printable(row.outputs));
    const NodeRef found{row.graph, static_cast<NodeId>(index)};
    const Graph& graph = model_.graphs[row.graph];
    const Node& node = graph.nodes[index];
    const bool hasType = row.type.substr(0, row.type.find('/')) == profilerTag(node);
    const bool hasOutputs =
        outputs == outputsOf(graph, node, "") || outputs == outputsOf(graph, node, "Unknown");
    require(hasType && hasOutputs, "{}: line {} has {} {}, where this model has {} [{}]",
            kAnotherModel, row.line, printable(row.type), printable(row.outputs),
            printable(nodeLabel(model_, found)), printable(nodeName(graph, node)));
    return found;
  }

 private:
  const Model& model_;
  std::map<std::pair<int32_t, std::string>, NodeId> byOutputs_;
};

/// Without a delegate, a subgraph that ran has a row for each operator.
void requireEveryOperator(const Model& model, const DeviceProfile& profile) {
  for (const auto& [timed, time] : profile.times) {
    for (const NodeId node : {0, timed.node + 1}) {
      const NodeRef other{timed.graph, node};
      if (node < std::ssize(model.graphs[other.graph].nodes) && !profile.times.contains(other)) {
        fail("{}, or cut short: it has no time for {}", kAnotherModel,
             printable(nodeLabel(model, other)));
      }
    }
  }
}

/// A caller's row includes its subgraphs. Callers of one subgraph share it as they share the time.
void leaveOutSubgraphs(const Model& model, const std::map<int32_t, double>& timeOfGraph,
                       DeviceProfile& profile) {
  std::map<int64_t, std::map<NodeRef, double>> callers;
  for (const auto& [node, time] : profile.times) {
    for (const SubgraphCall& call : subgraphsOf(model.graphs[node.graph].nodes[node.node]))
      callers[call.graph][node] = time;
  }
  for (const auto& [graph, graphTime] : timeOfGraph) {
    double callersTime = 0;
    for (const auto& [node, time] : callers[graph]) callersTime += time;
    if (callersTime == 0) continue;
    for (const auto& [node, time] : callers[graph])
      profile.times[node] = std::max(profile.times[node] - graphTime * time / callersTime, 0.0);
  }
}

}  // namespace

DeviceProfile matchBenchmark(const Model& model, const ProfileLog& log) {
  DeviceProfile profile{.profiler = DeviceProfile::Profiler::Benchmark};
  const OperatorFinder finder(model);
  std::map<int32_t, double> timeOfGraph;
  bool hasDelegate = false;
  for (const BenchmarkRow& row : log.rows) {
    // Loops allocate their subgraphs' tensors as they go, within their own time.
    if (row.type == "AllocateTensors") continue;
    timeOfGraph[row.graph] += row.seconds;
    hasDelegate |= isDelegated(row);
    (isDelegated(row) ? profile.unplaced : profile.times[finder.operatorOf(row)]) += row.seconds;
  }
  require(!profile.times.empty(), "a delegate ran the whole model, and names no operators; {}",
          kWithoutDelegate);
  if (hasDelegate) {
    profile.notices.push_back(
        fmt::format("another {} went to a delegate, which names no operators; to see them, {}",
                    formatSeconds(profile.unplaced), kWithoutDelegate));
  } else {
    requireEveryOperator(model, profile);
  }
  if (log.benchmarks > 1)
    profile.notices.push_back(fmt::format("the last of {} benchmarks is used", log.benchmarks));
  leaveOutSubgraphs(model, timeOfGraph, profile);
  return profile;
}

}  // namespace cs

#include "core/targets/target.h"

#include <algorithm>
#include <map>

#include "core/base/cancel.h"
#include "core/base/text.h"
#include "core/ops/static_types.h"
#include "core/targets/tflite.h"
#include "core/targets/tflite_repairs.h"

namespace cs {
namespace {

using namespace kernels;

Obstacle obstacle(Objection objection, std::optional<NodeRef> node, const std::string& subject) {
  std::string message = verdictOn(subject, objection);
  return {std::move(objection), node, std::move(message)};
}

void findObstacles(const Model& model, int32_t index, std::vector<Obstacle>& obstacles,
                   const std::stop_token& stop) {
  const Graph& graph = model.graphs[index];
  const Topology topology(graph);
  const StaticTypes types(model, graph, topology);
  const StoredSurroundings around(graph, topology, types);
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    throwIfCancelled(stop);
    const Node& node = graph.nodes[id];
    if (!types.facts(id).problem.empty()) continue;
    Objections objections = tflite::objectionsTo({node, around}, node.version);
    objections.expect(
        std::ranges::all_of(node.inputs,
                            [&](TensorId input) { return topology.producer(input) < id; }),
        "it comes before an operator whose result it reads");
    for (const Objection& each : objections.list())
      obstacles.push_back(obstacle(each, NodeRef{index, id}, nodeLabel(model, {index, id})));
  }
  for (const TensorId id : graph.inputs) {
    if (!graph.hasTensor(id) || !graph.tensors[id].data) continue;
    obstacles.push_back(
        obstacle({kAll, fmt::format("the input '{}' has stored values, and so cannot be set",
                                    tensorLabel(graph, id))},
                 {}, graphLabel(model, index)));
  }
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (topology.producer(id) != kNoNode || !topology.readers(id).empty()) continue;
    if (const std::string flaw = tflite::flawIn(graph.tensors[id]); !flaw.empty()) {
      obstacles.push_back(obstacle({kAll, fmt::format("'{}' {}", tensorLabel(graph, id), flaw)}, {},
                                   graphLabel(model, index)));
    }
  }
}

}  // namespace

const std::vector<std::string>& targetNames() {
  static const std::vector<std::string> kNames{"tflite"};
  return kNames;
}

Target findTarget(std::string_view name) {
  const auto found = std::ranges::find(targetNames(), name);
  require(found != targetNames().end(), "there is no target '{}', only {}", name,
          join(targetNames()));
  return static_cast<Target>(found - targetNames().begin());
}

std::vector<std::string> namesOf(KernelSets sets) {
  std::vector<std::string> names;
  for (const auto& [set, name] : {std::pair(kReference, "reference"),
                                  {kOptimized, "optimized"},
                                  {kXnnpack, "xnnpack"},
                                  {kWithoutFlex, "without_flex"}}) {
    if (sets & set) names.emplace_back(name);
  }
  return names;
}

std::string_view describeKernels(KernelSets sets) {
  if (sets & kXnnpack) return sets == kXnnpack ? " with XNNPACK, its default" : "";
  if (sets & kOptimized) return " without XNNPACK";
  return sets & kReference ? " with its reference kernels" : " without the Flex delegate";
}

std::string verdictOn(std::string_view subject, const Objection& objection) {
  return fmt::format("TFLite cannot run {}{}: {}", subject, describeKernels(objection.kernels),
                     objection.reason);
}

std::vector<Obstacle> obstaclesTo(Target target, const Model& model, const std::stop_token& stop) {
  if (model.format == Format::Circle) {
    Model converted = model;
    tflite::adopt(converted);
    return obstaclesTo(target, converted, stop);
  }
  std::vector<Obstacle> obstacles;
  if (model.version != tflite::kSchemaVersion) {
    obstacles.push_back(obstacle({kAll, fmt::format("its schema has version {}, not {}",
                                                    model.version, tflite::kSchemaVersion)},
                                 {}, "the model"));
  }
  for (int32_t graph = 0; graph < std::ssize(model.graphs); ++graph)
    findObstacles(model, graph, obstacles, stop);
  return obstacles;
}

std::vector<std::string> summarize(const Model& model, const std::vector<Obstacle>& obstacles) {
  std::vector<std::pair<const Obstacle*, int64_t>> firsts;
  std::map<std::pair<std::string, KernelSets>, size_t> places;
  for (const Obstacle& each : obstacles) {
    const std::string type =
        each.node ? operatorName(model.graphs[each.node->graph].nodes[each.node->node]) : "";
    const auto [place, isNew] = places.try_emplace({type, each.kernels}, firsts.size());
    if (isNew) firsts.emplace_back(&each, -1);
    ++firsts[place->second].second;
  }
  std::vector<std::string> lines;
  for (const auto& [first, others] : firsts)
    lines.push_back(first->message + (others > 0 ? fmt::format(" (nor {} more)", others) : ""));
  return lines;
}

}  // namespace cs

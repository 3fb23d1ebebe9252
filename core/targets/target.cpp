#include "core/targets/target.h"

#include <algorithm>
#include <map>

#include "core/base/cancel.h"
#include "core/base/text.h"
#include "core/ops/static_types.h"
#include "core/targets/micro.h"
#include "core/targets/micro_footprint.h"
#include "core/targets/tflite.h"
#include "core/targets/tflite_repairs.h"

namespace cs {
namespace {

using namespace kernels;

Obstacle obstacle(Objection objection, std::optional<NodeRef> node, const std::string& subject) {
  std::string message = verdictOn(subject, objection);
  return {std::move(objection), node, std::move(message)};
}

/// Whatever TFLite Micro has against an operator, all of its kernels have.
Objections objectionsOfMicro(const OperatorUse& use) {
  Objections objections;
  const Objections found = micro::objectionsTo(use);
  for (const Objection& each : found.list()) {
    if (each.kernels & kReference)
      objections.expect(false, kMicro, "{}. {}", each.reason, micro::remedyFor(use));
  }
  return objections;
}

void findObstacles(Target target, const Model& model, int32_t index, bool isPlanned,
                   std::vector<Obstacle>& obstacles, const std::stop_token& stop) {
  const bool isMicro = target == Target::Micro;
  const KernelSets all = isMicro ? kMicro : kAll;
  const Graph& graph = model.graphs[index];
  const Topology topology(graph);
  const StaticTypes types(model, graph, topology);
  const StoredSurroundings around(graph, topology, types);
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    throwIfCancelled(stop);
    const Node& node = graph.nodes[id];
    if (!types.facts(id).problem.empty()) continue;
    Objections objections = isMicro ? objectionsOfMicro({node, around})
                                    : tflite::objectionsTo({node, around}, node.version);
    objections.expect(
        std::ranges::all_of(node.inputs,
                            [&](TensorId input) { return topology.producer(input) < id; }),
        all, "it comes before an operator whose result it reads");
    objections.expect(
        isPlanned || micro::footprintOf(graph, node, MicroKernels::Reference).scratch.empty(), all,
        "it needs a scratch buffer in a subgraph that subgraph 0 never calls, on which "
        "allocating crashes. Convert one signature to a file");
    for (const Objection& each : objections.list())
      obstacles.push_back(obstacle(each, NodeRef{index, id}, nodeLabel(model, {index, id})));
  }
  for (const TensorId id : graph.inputs) {
    if (!graph.hasTensor(id) || !graph.tensors[id].data) continue;
    obstacles.push_back(
        obstacle({all, fmt::format("the input '{}' has stored values, and so cannot be set",
                                   tensorLabel(graph, id))},
                 {}, graphLabel(model, index)));
  }
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (topology.producer(id) != kNoNode || !topology.readers(id).empty()) continue;
    if (const std::string flaw = (isMicro ? micro::flawIn : tflite::flawIn)(graph.tensors[id]);
        !flaw.empty()) {
      obstacles.push_back(obstacle({all, fmt::format("'{}' {}", tensorLabel(graph, id), flaw)}, {},
                                   graphLabel(model, index)));
    }
  }
}

}  // namespace

const std::vector<std::string>& targetNames() {
  static const std::vector<std::string> kNames{"tflite", "micro"};
  return kNames;
}

Target findTarget(std::string_view name) {
  const auto found = std::ranges::find(targetNames(), name);
  require(found != targetNames().end(), "there is no target '{}', only {}", name,
          join(targetNames()));
  return static_cast<Target>(found - targetNames().begin());
}

const std::vector<std::string>& microKernelNames() {
  static const std::vector<std::string> kNames{"reference", "cmsis-nn"};
  return kNames;
}

MicroKernels findMicroKernels(std::string_view name) {
  const auto found = std::ranges::find(microKernelNames(), name);
  require(found != microKernelNames().end(), "there are no kernels '{}', only {}", name,
          join(microKernelNames()));
  return static_cast<MicroKernels>(found - microKernelNames().begin());
}

std::vector<std::string> namesOf(KernelSets sets) {
  std::vector<std::string> names;
  for (const auto& [set, name] : {std::pair(kReference, "reference"),
                                  {kOptimized, "optimized"},
                                  {kXnnpack, "xnnpack"},
                                  {kWithoutFlex, "without_flex"},
                                  {kMicro, "micro"}}) {
    if (sets & set) names.emplace_back(name);
  }
  return names;
}

std::string_view describeKernels(KernelSets sets) {
  if (sets & kMicro) return "";
  if (sets & kXnnpack) return sets == kXnnpack ? " with XNNPACK, its default" : "";
  if (sets & kOptimized) return " without XNNPACK";
  return sets & kReference ? " with its reference kernels" : " without the Flex delegate";
}

std::string verdictOn(std::string_view subject, const Objection& objection) {
  return fmt::format("TFLite {}cannot run {}{}: {}", objection.kernels & kMicro ? "Micro " : "",
                     subject, describeKernels(objection.kernels), objection.reason);
}

std::vector<Obstacle> obstaclesTo(Target target, const Model& model, const std::stop_token& stop) {
  if (model.format == Format::Circle) {
    Model converted = model;
    tflite::adopt(converted);
    return obstaclesTo(target, converted, stop);
  }
  std::vector<Obstacle> obstacles;
  if (target == Target::Tflite && model.version != tflite::kSchemaVersion) {
    obstacles.push_back(obstacle({kAll, fmt::format("its schema has version {}, not {}",
                                                    model.version, tflite::kSchemaVersion)},
                                 {}, "the model"));
  }
  if (target == Target::Micro && !model.file.externalFiles.empty()) {
    obstacles.push_back(obstacle(
        {kMicro, "its weights lie in other files, where it does not look. Save the model again"},
        {}, "the model"));
  }
  const std::vector<bool> isPlanned = micro::plannedGraphs(model);
  for (int32_t graph = 0; graph < std::ssize(model.graphs); ++graph)
    findObstacles(target, model, graph, target != Target::Micro || isPlanned[graph], obstacles,
                  stop);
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

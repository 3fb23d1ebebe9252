#include "core/quantize/workshop.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/match/equalized_name.h"
#include "core/format/one_tables.h"
#include "core/passes/driver.h"
#include "core/passes/micro_fit.h"
#include "core/quantize/equalization.h"
#include "core/quantize/rounding.h"

namespace cs {
namespace {

std::set<Repair> among(const Recipe& recipe, std::initializer_list<Repair> some) {
  std::set<Repair> found;
  std::ranges::copy_if(some, std::inserter(found, found.end()),
                       [&](Repair each) { return recipe.has(each); });
  return found;
}

/// On other data, the same operator may not be equalized.
std::string_view lastingNameOf(const Graph& graph, const Node& node) {
  const std::string_view name = nodeName(graph, node);
  return name.substr(0, name.size() - (name.ends_with(kEqualized) ? kEqualized.size() : 0));
}

std::set<Repair> rewritingRepairs(const Recipe& recipe) {
  return among(recipe, {Repair::Saturate, Repair::Equalize, Repair::EqualizeGates});
}

/// With its weights as plain float constants, and its layers as TFLite's own operators.
PassResult prepared(const Model& source, const Recipe& recipe, const std::stop_token& stop) {
  Passes passes;
  for (const char* name : {"fold_densify", "fold_dequantize", "densify_weights"})
    passes.push_back(&findPass(name));
  if (recipe.has(Repair::Saturate)) passes.push_back(&findPass("fuse_activation_function"));
  const PassSettings settings{.arguments = {{"fold_limit", "999999"}}, .keepsOutputNames = true};
  PassResult result = applyPasses(source, passes, stop, settings);
  PassResult resolved = applyPasses(result.model, Passes{&findPass("resolve_mediapipe_tconv")},
                                    stop, {.hasFixedShapes = true, .keepsOutputNames = true});
  if (resolved.rewrites > 0) {
    resolved.notices.emplace_back(
        "MediaPipe's Convolution2DTransposeBias became TRANSPOSE_CONV, so the inputs can no longer "
        "be resized");
    result = chained(result, std::move(resolved));
  }
  if (recipe.target == Target::Micro) result = chained(result, fitToMicro(result.model, {}, stop));
  if (std::ranges::none_of(source.metadata, isOriginTable))
    std::erase_if(result.model.metadata, isOriginTable);
  return result;
}

}  // namespace

std::vector<std::vector<std::string>> holdNamesIn(const Model& model) {
  std::map<std::string_view, int64_t> uses;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) ++uses[lastingNameOf(graph, node)];
  }
  std::vector<std::vector<std::string>> names;
  for (const Graph& graph : model.graphs) {
    std::vector<std::string>& own = names.emplace_back();
    for (const Node& node : graph.nodes) {
      const std::string_view name = lastingNameOf(graph, node);
      // A number would be an index, and JSON holds only text.
      const bool isUsable =
          uses[name] == 1 && name.find_first_not_of("0123456789") != std::string_view::npos &&
          std::ranges::all_of(name,
                              [](unsigned char c) { return c >= ' ' && c <= '~' && c != '@'; });
      own.push_back(isUsable ? std::string(name)
                             : fmt::format("@{}:{}", names.size() - 1, own.size()));
    }
  }
  return names;
}

const Calibration& Workshop::calibrationFor(const Recipe& recipe, Stock& stock) {
  if (!recipe.has(Repair::Saturate)) return stock.calibration;
  if (!stock.saturated) stopAtSaturation(*stock.model, stock.saturated.emplace(stock.calibration));
  return *stock.saturated;
}

Workshop::Stock& Workshop::stockFor(const Recipe& recipe) {
  const std::set<Repair> key = rewritingRepairs(recipe);
  if (const auto found = stocks_.find(key); found != stocks_.end()) return found->second;
  PassResult rewritten;
  if (recipe.has(Repair::Equalize) || recipe.has(Repair::EqualizeGates)) {
    Recipe earlier = recipe;
    std::erase_if(earlier.repairs, [](Repair each) {
      return each == Repair::Equalize || each == Repair::EqualizeGates;
    });
    Stock& plain = stockFor(earlier);
    rewritten = chained(plain.rewritten, equalize(*plain.model, calibrationFor(recipe, plain),
                                                  recipe.has(Repair::EqualizeGates)));
  } else {
    rewritten = prepared(*source_, recipe, samples_.empty() ? std::stop_token() : samples_[0].stop);
  }
  const ModelPtr model = std::make_shared<const Model>(rewritten.model);
  return stocks_.emplace(key, Stock{std::move(rewritten), model, calibrate(model, samples_)})
      .first->second;
}

const Ranges& Workshop::rangesFor(const Recipe& recipe) {
  Stock& stock = stockFor(recipe);
  const std::set<Repair> key = among(recipe, {Repair::Clip, Repair::Headroom});
  if (const auto found = stock.ranges.find(key); found != stock.ranges.end()) return found->second;
  Ranges ranges = observedRanges(*stock.model, calibrationFor(recipe, stock));
  if (recipe.has(Repair::Clip)) clipForLeastError(stock.model, samples_, ranges);
  if (recipe.has(Repair::Headroom)) addHeadroom(*stock.model, stock.calibration, ranges);
  return stock.ranges[key] = std::move(ranges);
}

void Workshop::keepOnly(const Recipe& recipe) {
  const std::set<Repair> unequalized = among(recipe, {Repair::Saturate});
  std::erase_if(stocks_, [&](const auto& entry) {
    return entry.first != rewritingRepairs(recipe) && entry.first != unequalized;
  });
}

std::map<NodeRef, Recipe::Hold> Workshop::holdsOf(const Recipe& recipe) {
  const Stock& stock = stockFor(recipe);
  std::map<NodeRef, Recipe::Hold> holds;
  std::map<std::string, NodeRef> byName;
  const std::vector<std::vector<std::string>> names = holdNamesIn(*stock.model);
  for (int32_t graph = 0; graph < std::ssize(names); ++graph) {
    for (NodeId id = 0; id < std::ssize(names[graph]); ++id) byName[names[graph][id]] = {graph, id};
  }
  const auto heirOf = [&](const std::string& name) {
    const NodeId own = findOperator(*source_, name).node;
    const EditLog& log = stock.rewritten.logs[0];
    if (log.nodeMap[own] != kNoNode) return NodeRef{0, log.nodeMap[own]};
    // It has been fused or replaced, and another operator has taken over its origins.
    const std::vector<uint32_t>& origins = source_->graphs[0].nodes[own].origins;
    const std::vector<Node>& nodes = stock.model->graphs[0].nodes;
    const auto heir = std::ranges::find_if(nodes, [&](const Node& node) {
      return !origins.empty() && std::ranges::includes(node.origins, origins);
    });
    require(heir != nodes.end(),
            "operator {} only decodes constants, and cannot be held at a precision", own);
    return NodeRef{0, static_cast<NodeId>(heir - nodes.begin())};
  };
  for (const auto& [name, hold] : recipe.holds) {
    require(isOnlyInCircle(hold.precision) == isOnlyInCircle(recipe.precision) ||
                hold.precision == Precision::Float,
            "'{}' cannot be held at {} in a model of {}: uint8 and int16 are ONE's, and int8 and "
            "16x8 TFLite's",
            printable(name), nameOf(hold.precision), nameOf(recipe.precision));
    if (byName.contains(name) || !namesGateOperator(name))
      holds[byName.contains(name) ? byName[name] : heirOf(name)] = hold;
  }
  return holds;
}

std::set<NodeRef> Workshop::heldBy(const Recipe& recipe) {
  std::set<NodeRef> held;
  for (const auto& [node, hold] : holdsOf(recipe)) held.insert(node);
  return held;
}

Workshop::Product Workshop::make(const Recipe& recipe) {
  Stock& stock = stockFor(recipe);
  Blueprint blueprint{recipe, {}, rangesFor(recipe)};
  for (const Graph& graph : stock.model->graphs)
    blueprint.precisions.emplace_back(graph.nodes.size(),
                                      Recipe::Hold{recipe.precision, recipe.hasOneWeightScale});
  for (const auto& [node, hold] : holdsOf(recipe))
    blueprint.precisions[node.graph][node.node] = hold;
  if (recipe.has(Repair::Round) && weightTypeOf(recipe.precision) != DType::Uint8) {
    if (!stock.weights)
      stock.weights = roundWeights(stock.model, samples_, weightTypeOf(recipe.precision));
    blueprint.weights = &*stock.weights;
  }
  PassResult built = build(*stock.model, blueprint);
  if (recipe.has(Repair::CorrectBias)) {
    const std::map<NodeRef, std::vector<float>> shifts =
        biasShifts(stock.model, samples_, blueprint);
    blueprint.biasShifts = &shifts;
    built = build(*stock.model, blueprint);
  }
  std::vector<EditLog> logs = built.logs;
  return {chained(stock.rewritten, std::move(built)), std::move(logs),
          std::move(blueprint.precisions)};
}

}  // namespace cs

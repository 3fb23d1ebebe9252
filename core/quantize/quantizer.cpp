#include "core/quantize/quantizer.h"

#include <algorithm>

#include "core/analysis/model_facts.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/registry.h"
#include "core/quantize/block_recipe.h"
#include "core/quantize/search.h"
#include "core/run/open_records.h"

namespace cs {
namespace {

/// With fewer, neither ranges nor the judge's verdicts mean much.
constexpr int64_t kFewestRecords = 8;

void requireFloatModel(const ModelFacts& facts, int32_t entry) {
  if (!facts.problems().empty())
    fail("it is invalid, as `check` shows: {}", facts.problems()[0].reason);
  const Graph& graph = facts.graph(entry);
  const auto isQuantized = [&](const Node& node) {
    const OpEntry& row = operatorOf(node);
    const TensorId weights = node.input(row.find(OperandKind::Weights));
    return (row.has(Trait::IsLinearLayer) && weights != kNoTensor &&
            !isFloat(graph.tensors[weights].type.dtype)) ||
           (node.output() != kNoTensor && graph.tensors[node.output()].type.isQuantized());
  };
  require(std::ranges::none_of(graph.nodes, isQuantized),
          "it is quantized already; start from its float original");
}

void describeFloatOperators(const Model& stock, const Precisions& precisions, const Recipe& recipe,
                            const Calibration& calibration, const std::set<NodeRef>& held,
                            std::vector<std::string>& notices) {
  std::map<std::string, int64_t> lacking;
  int64_t unseen = 0;
  for (int32_t index = 0; index < std::ssize(stock.graphs) && needsCalibration(recipe.precision);
       ++index) {
    const Graph& graph = stock.graphs[index];
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      const Node& node = graph.nodes[id];
      if (precisions[index][id].precision != Precision::Float || held.contains({index, id}) ||
          !isFloatActivation(graph, node.output()))
        continue;
      ++(calibration[{index, node.output()}].channels.empty() ? unseen
                                                              : lacking[operatorName(node)]);
    }
  }
  std::vector<std::string> names;
  for (const auto& [name, count] : lacking) names.push_back(fmt::format("{} {}", count, name));
  if (!names.empty())
    notices.push_back(
        "left in float, for want of a bounded range or of a kernel for their types and scales: " +
        printable(join(names)));
  if (unseen > 0)
    notices.push_back(
        fmt::format("left {} in float that no record has run", plural(unseen, "operator")));
}

void finish(Workshop& workshop, int32_t entry, Quantized& outcome) {
  const Recipe& recipe = outcome.recipe;
  Workshop::Product product = workshop.make(recipe);
  const Workshop::Stock& stock = workshop.stockFor(recipe);
  const std::vector<Work> work = workOf(ModelFacts(stock.model), entry);
  for (size_t id = 0; id < work.size(); ++id) {
    const Precision own = product.precisions[entry][id].precision;
    if (own != Precision::Float && activationTypeOf(own) == activationTypeOf(recipe.precision))
      outcome.share = {outcome.share.macs + work[id].macs,
                       outcome.share.elements + work[id].elements};
  }
  for (const auto& [node, share] : std::exchange(outcome.sensitivity, {}))
    outcome.sensitivity[{node.graph, product.logs[node.graph].nodeMap[node.node]}] = share;
  std::vector<std::string> notices = std::move(outcome.result.notices);
  outcome.result = std::move(product.result);
  outcome.result.rewrites = std::max<int64_t>(outcome.result.rewrites, 1);
  describeFloatOperators(*stock.model, product.precisions, recipe, stock.calibration,
                         workshop.heldBy(recipe), notices);
  std::ranges::move(notices, std::back_inserter(outcome.result.notices));
}

}  // namespace

Quantized quantizeModel(const ModelPtr& model, const Samples& given,
                        const QuantizeRequest& request) {
  const Recipe& recipe = request.recipe;
  const int32_t entry = entryPoint(*model, given.empty() ? "" : given[0].signature).graph;
  requireFloatModel(ModelFacts(model), entry);
  require(recipe.precision != Precision::Float,
          "float is no recipe, but a precision to hold an operator at");
  const bool needsData =
      needsCalibration(recipe.precision) || !recipe.repairs.empty() ||
      recipe.inputType != DType::Float32 || recipe.outputType != DType::Float32 ||
      std::ranges::any_of(recipe.holds,
                          [](const auto& hold) { return needsCalibration(hold.second.precision); });
  require(!given.empty() || !needsData,
          "{} needs calibration data: a hundred or so records like those that the model will get "
          "(--input)",
          nameOf(recipe.precision));
  require(recipe.target != Target::Micro || needsCalibration(recipe.precision),
          "TFLite Micro has no kernels for {}", nameOf(recipe.precision));
  require(!recipe.target || !isOnlyInCircle(recipe.precision),
          "{} is ONE's, and no target of ours runs it", nameOf(recipe.precision));

  if (recipe.precision == Precision::Block4)
    return quantizeInBlocks(model, given.empty() ? nullptr : given.data(), request);
  for (const auto& [name, hold] : recipe.holds)
    require(hold.precision != Precision::Block4, "block4 is a recipe, and no precision to hold at");
  require(given.empty() || !given[0].records->prompt() || !needsData,
          "{} cannot be calibrated on tokens; block4 can", nameOf(recipe.precision));

  Samples samples = given;
  for (TrialSetup& setup : samples) {
    if (const std::optional<int64_t> record = std::exchange(setup.record, std::nullopt))
      setup.records = subsetOf(setup.records, {*record});
  }
  Quantized outcome{
      .result = {}, .recipe = recipe, .records = samples.empty() ? 0 : samples[0].records->size()};
  std::vector<std::string>& notices = outcome.result.notices;
  if (!samples.empty() && samples[0].records->isRandom())
    notices.emplace_back(
        "the ranges are fitted to random numbers, so the model is good for timing and nothing "
        "else");
  if (outcome.records >= kFewestRecords) {
    Folds folds(model, samples, request.mostDrop.has_value());
    outcome.heldOut = folds.heldOut();
    outcome.floatAccuracy = folds.floatAccuracy();
    searchRepairs(folds, request, outcome);
    require(outcome.drop || !request.mostDrop,
            "a largest drop needs answers that are classes, boxes or a mask");
  } else {
    require(!request.mostDrop, "a largest drop needs at least {} records to be measured on",
            kFewestRecords);
    if (needsData) {
      notices.push_back(fmt::format(
          "there {} only {}, so other data may be clipped, and nothing was repaired or judged; "
          "give at least {}, and better 100",
          outcome.records == 1 ? "is" : "are", plural(outcome.records, "record"), kFewestRecords));
    }
  }
  if (request.announce) request.announce("Calibrate on all records");
  Workshop workshop(model, needsData ? samples : Samples());
  finish(workshop, entry, outcome);
  return outcome;
}

Samples samplesFor(const ModelPtr& model, const TrialSetup& setup, const InputRequest& inputs) {
  if (!setup.records || setup.records->provenance() == Records::Provenance::Default) return {};
  Samples samples{setup};
  std::set<int32_t> covered{entryPoint(*model, setup.signature).graph};
  for (const Signature& signature : model->signatures) {
    if (inputs.sources.empty() || !covered.insert(signature.graph).second) continue;
    const EntryPoint entry = entryPoint(*model, signature.key);
    if (!fits(model, entry, inputs)) continue;
    TrialSetup& other = samples.emplace_back(setup);
    other.signature = signature.key;
    other.records = openRecords(model, entry, inputs);
  }
  return samples;
}

}  // namespace cs

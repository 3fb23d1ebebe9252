#include "core/quantize/search.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

/// More operators and mixed precision slow a device down. Other repairs cost it nothing, and any
/// gain keeps them.
constexpr double kLeastRaisingGainDb = 1;
/// With an error of 3%, nothing is raised.
constexpr double kSoundDb = 30;
/// With one of 18%, the model is of no use, and more may be spent on it.
constexpr double kRuinedDb = 15;
constexpr Work kUsualBudget{0.05, 0.15};
constexpr Work kRescueBudget{0.2, 2};
constexpr Work kNoLimit{2, 2};

constexpr const char* kTitles[] = {"Stop ranges at saturation",
                                   "Equalize channels",
                                   "Equalize through gates",
                                   "Clip ranges",
                                   "Leave headroom",
                                   "Compensate rounding",
                                   "Correct biases"};

using Moves = std::vector<std::vector<NodeId>>;

class Search {
 public:
  Search(Folds& folds, const QuantizeRequest& request, Quantized& outcome)
      : folds_(folds),
        workshop_(folds.workshop()),
        request_(request),
        outcome_(outcome),
        best_(made("Quantize to " + nameOf(request.recipe.precision), request.recipe)),
        graph_(entryPoint(*stock().model, workshop_.samples()[0].signature).graph) {
    note(best_, true);
  }

  void run() {
    if (request_.repairs && needsCalibration(best_.recipe.precision)) {
      for (const Repair repair : {Repair::Saturate, Repair::Equalize, Repair::EqualizeGates})
        attempt(repair);
      keepInFloat("Join outputs in float", outputJoins(graph()), best_.recipe.outputType);
      keepInFloat("Normalize inputs in float", inputNormalizers(graph()), best_.recipe.inputType);
      constexpr Repair kFiner[] = {Repair::Clip, Repair::Headroom, Repair::Round,
                                   Repair::CorrectBias};
      for (const Repair repair : kFiner) attempt(repair);
      // What was drowned in more noise may show now.
      attempt(Repair::EqualizeGates);
      raise();
      for (const Repair repair : kFiner) attempt(repair);
    }
    outcome_.recipe = best_.recipe;
    if (request_.mostDrop) outcome_.drop = folds_.dropOf(best_.standing);
  }

 private:
  struct Candidate {
    std::string title;
    Recipe recipe;
    Workshop::Product product;
    Standing standing;
  };

  Workshop::Stock& stock() { return workshop_.stockFor(best_.recipe); }
  const Graph& graph() { return stock().model->graphs[graph_]; }

  Candidate made(std::string title, const Recipe& recipe) {
    if (request_.announce) request_.announce(title);
    auto [product, standing] = folds_.tryOut(recipe);
    return {std::move(title), recipe, std::move(product), standing};
  }

  void note(const Candidate& candidate, bool isKept) {
    std::erase_if(outcome_.steps, [&](const QuantizeStep& step) {
      return step.title == candidate.title && !step.isKept;
    });
    outcome_.steps.push_back({candidate.title, candidate.standing,
                              candidate.standing.db() - best_.standing.db(), isKept});
    if (isKept && request_.keepsStepModels)
      outcome_.steps.back().result = std::make_shared<PassResult>(candidate.product.result);
  }

  void conclude(Candidate candidate, bool isKept) {
    note(candidate, isKept);
    if (isKept) best_ = std::move(candidate);
    folds_.keepOnly(best_.recipe);
  }

  void attempt(Repair repair) {
    Recipe recipe = best_.recipe;
    if (!recipe.repairs.insert(repair).second) return;
    const auto [last, isNew] = triedAtDb_.try_emplace(repair, best_.standing.db());
    if (!isNew && best_.standing.db() < last->second + kLeastRaisingGainDb) return;
    last->second = best_.standing.db();
    Candidate candidate = made(kTitles[static_cast<size_t>(repair)], recipe);
    // It has found nothing to change.
    if (candidate.standing.noises == best_.standing.noises) return folds_.keepOnly(best_.recipe);
    const bool isBetter =
        folds_.isBetter(candidate.standing, best_.standing,
                        repair == Repair::EqualizeGates ? kLeastRaisingGainDb : 0);
    conclude(std::move(candidate), isBetter);
  }

  /// The user's holds stay as they are.
  Recipe holding(const std::vector<NodeId>& nodes, FunctionRef<Precision(NodeId)> precisionOf) {
    Recipe recipe = best_.recipe;
    const std::vector<std::string> names = holdNamesIn(*stock().model)[graph_];
    for (const NodeId id : nodes) {
      if (!isHeldByUser(id)) recipe.holds[names[id]] = {precisionOf(id)};
    }
    return recipe;
  }

  bool isHeldByUser(NodeId id) {
    if (request_.recipe.holds.empty()) return false;
    if (heldByUser_.empty()) {
      Recipe own = best_.recipe;
      own.holds = request_.recipe.holds;
      heldByUser_ = workshop_.heldBy(own);
    }
    return heldByUser_.contains({graph_, id});
  }

  void keepInFloat(const std::string& title, const std::vector<NodeId>& nodes, DType port) {
    if (nodes.empty() || port != DType::Float32) return;
    Candidate candidate = made(title, holding(nodes, [](NodeId) { return Precision::Float; }));
    const bool isBetter =
        folds_.isBetter(candidate.standing, best_.standing, kLeastRaisingGainDb / 2);
    conclude(std::move(candidate), isBetter);
  }

  /// Layers keep their narrow weights, and a microcontroller has no time for float.
  Precision raised(NodeId id) {
    const Precision usual = best_.recipe.precision;
    if (activationTypeOf(usual) == DType::Int16) return Precision::Float;
    if (usual == Precision::Uint8) return Precision::Int16;
    return best_.recipe.target == Target::Micro || Layer::of(graph(), graph().nodes[id])
               ? Precision::Int16x8
               : Precision::Float;
  }

  Candidate madeWith(const Moves& moves, size_t count, FunctionRef<Precision(NodeId)> precisionOf) {
    std::vector<NodeId> nodes;
    for (const std::vector<NodeId>& move : std::span(moves).first(count))
      nodes.insert(nodes.end(), move.begin(), move.end());
    return made(fmt::format("Raise {}", plural(std::ssize(nodes), "operator")),
                holding(nodes, precisionOf));
  }

  /// Tries ever more of the moves, and keeps the fewest that are enough, or else nearly the best.
  void raiseAlong(const Moves& moves, FunctionRef<Precision(NodeId)> precisionOf,
                  FunctionRef<bool(const Standing&)> isEnough) {
    constexpr double kNearlyDb = 0.3;
    std::optional<Candidate> chosen;
    for (size_t count = 0; count < moves.size() && !(chosen && isEnough(chosen->standing));) {
      count = std::min(count + 1 + count / 3, moves.size());
      Candidate candidate = madeWith(moves, count, precisionOf);
      if (!chosen || isEnough(candidate.standing) ||
          candidate.standing.db() > chosen->standing.db() + kNearlyDb)
        chosen = std::move(candidate);
    }
    if (!chosen) return;
    const bool isBetter = (request_.mostDrop && isEnough(chosen->standing)) ||
                          folds_.isBetter(chosen->standing, best_.standing, kLeastRaisingGainDb);
    conclude(*std::move(chosen), isBetter);
  }

  std::vector<RoundingSite> measuredSites() {
    if (request_.announce) request_.announce("Measure sensitivity");
    std::vector<RoundingSite> sites =
        measureSites(stock().model, best_.product.precisions, workshop_.rangesFor(best_.recipe),
                     activationTypeOf(best_.recipe.precision), workshop_.samples()[0]);
    if (!outcome_.sensitivity.empty() || sites.empty()) return sites;
    Noises total(sites[0].noises.size());
    for (const RoundingSite& site : sites)
      std::ranges::transform(total, site.noises, total.begin(), std::plus());
    for (const RoundingSite& site : sites) {
      double share = 0;
      for (size_t part = 0; part < total.size(); ++part)
        share += total[part] > 0
                     ? site.noises[part] / total[part] / static_cast<double>(total.size())
                     : 0;
      if (!site.makers.empty()) outcome_.sensitivity[{graph_, site.makers[0]}] = share;
    }
    return sites;
  }

  Moves movesWithin(Work budget) {
    const std::vector<RoundingSite> sites = measuredSites();
    std::vector<Work> work = workOf(ModelFacts(stock().model), graph_);
    for (NodeId id = 0; id < std::ssize(work); ++id) {
      if (activationTypeOf(best_.product.precisions[graph_][id].precision) !=
          activationTypeOf(best_.recipe.precision))
        budget = {budget.macs - work[id].macs, budget.elements - work[id].elements};
      if (isHeldByUser(id)) work[id].elements = INFINITY;
    }
    // The weights make the rest, which is taken to be some of the noise at least.
    Noises rest = best_.standing.noises;
    for (size_t part = 0; part < rest.size(); ++part) {
      double ofSites = 0;
      for (const RoundingSite& site : sites)
        ofSites += part < site.noises.size() ? site.noises[part] : 0;
      rest[part] =
          std::clamp(rest[part] - ofSites, std::min(rest[part], ofSites) / 100, rest[part] / 2);
    }
    return budget.macs > 0 && budget.elements > 0 ? planRaising(sites, rest, work, budget)
                                                  : Moves();
  }

  /// The layers, with the one first whose weights round worst for its work.
  Moves layersByRoundingError() {
    const std::vector<Work> work = workOf(ModelFacts(stock().model), graph_);
    std::multimap<double, NodeId, std::greater<>> ranked;
    for (NodeId id = 0; id < std::ssize(work); ++id) {
      const std::optional<Layer> layer = Layer::of(graph(), graph().nodes[id]);
      if (!layer) continue;
      const Value weights = layer->weights();
      double noise = 0;
      for (const float step : stepsOf(*layer, weights, DType::Int8))
        noise += step * step * static_cast<double>(layer->columns());
      const std::span<const float> numbers = weights.as<float>();
      ranked.emplace(
          noise / (std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 1e-30) *
                   (work[id].macs + 0.01)),
          id);
    }
    Moves moves;
    for (const auto& [merit, id] : ranked) moves.push_back({id});
    return moves;
  }

  void raise() {
    const auto usual = [this](NodeId id) { return raised(id); };
    if (!request_.mostDrop) {
      const auto isSound = [](const Standing& standing) {
        return worstDbOf(standing.noises) >= kSoundDb;
      };
      // Its sensitivity is of interest even so.
      if (isSound(best_.standing))
        return void(request_.measuresSensitivity ? measuredSites() : std::vector<RoundingSite>());
      raiseAlong(movesWithin(kUsualBudget), usual, isSound);
      if (worstDbOf(best_.standing.noises) < kRuinedDb)
        raiseAlong(movesWithin(kRescueBudget), usual, isSound);
      return;
    }
    const auto isWithin = [this](const Standing& standing) {
      return folds_.dropOf(standing).value_or(1) <= *request_.mostDrop + 1e-12;
    };
    if (best_.recipe.precision == Precision::Int4 && !isWithin(best_.standing))
      raiseAlong(layersByRoundingError(), [](NodeId) { return Precision::Int8; }, isWithin);
    if (!isWithin(best_.standing)) raiseAlong(movesWithin(kNoLimit), usual, isWithin);
    if (!isWithin(best_.standing))
      raiseAlong(layersByRoundingError(), [](NodeId) { return Precision::Float; }, isWithin);
  }

  Folds& folds_;
  Workshop& workshop_;
  const QuantizeRequest& request_;
  Quantized& outcome_;
  Candidate best_;
  int32_t graph_;
  std::set<NodeRef> heldByUser_;
  /// The score that each repair had to beat.
  std::map<Repair, double> triedAtDb_;
};

}  // namespace

void searchRepairs(Folds& folds, const QuantizeRequest& request, Quantized& outcome) {
  Search(folds, request, outcome).run();
}

}  // namespace cs

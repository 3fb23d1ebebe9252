#include "core/diagnose/report/comparison_colours.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/diagnose/compare/comparison.h"

namespace cs {
namespace {

constexpr double kCalmSqnrDb = 40;
constexpr double kHottestMarginDb = -10;
/// More than this all means the same.
constexpr double kMostShownDb = 99;

double numberOf(const ComparedTensor& compared, ComparisonScale scale) {
  if (scale == ComparisonScale::Local) return compared.localDb();
  if (scale == ComparisonScale::Total)
    return compared.accumulated.measure(Measure::Sqnr).value_or(0);
  const double margin = compared.account.inDb(compared.account.actual) - compared.limitDb();
  // A fault of another kind than noise is no less a fault.
  return compared.fault ? std::min(margin, kHottestMarginDb) : std::max(margin, 0.0);
}

std::string formatMargin(double db) {
  if (db <= kHottestMarginDb) return "fault";
  return db >= kMostShownDb ? "≥ 99 dB" : fmt::format("{:+.0f} dB", db);
}

}  // namespace

std::string_view nameOf(ComparisonScale scale) {
  constexpr std::string_view kNames[] = {"Margin to a fault", "Local SQNR", "Total SQNR"};
  return kNames[static_cast<size_t>(scale)];
}

Colouring colourByComparison(const ModelFacts& facts, const Comparison& comparison,
                             ComparisonScale scale) {
  std::map<NodeRef, double> numbers;
  for (const Comparison* level = &comparison; level; level = level->inside.get()) {
    for (const ComparedTensor& each : level->tensors) {
      // It departs, but was not judged, as where the inputs are unknown.
      const bool isUnjudged = each.account.departs() && !each.fault;
      if (scale == ComparisonScale::Margin && isUnjudged) continue;
      const double db = std::clamp(numberOf(each, scale), -kMostShownDb, kMostShownDb);
      double& least = numbers.try_emplace({level->graph, each.node}, db).first->second;
      least = std::min(least, db);
    }
    if (level->culprit)
      numbers.try_emplace({level->graph, *level->culprit},
                          numberOf(level->tensors[*level->culpritRow], scale));
  }
  Colouring colouring = colourByNumber(facts, std::string(nameOf(scale)), numbers);
  colouring.least = scale == ComparisonScale::Margin ? 0 : kCalmSqnrDb;
  colouring.most = scale == ComparisonScale::Margin ? kHottestMarginDb : 0;
  colouring.format = [](double db) { return fmt::format("{:.0f} dB", db); };
  if (scale == ComparisonScale::Margin) colouring.format = formatMargin;
  return colouring;
}

}  // namespace cs

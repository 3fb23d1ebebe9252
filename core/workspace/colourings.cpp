#include "core/workspace/colourings.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/report/comparison_colours.h"
#include "core/firmware/device_profile.h"

namespace cs {

std::vector<ColouringChoice> colouringChoices(const SessionState& state) {
  using Source = ColouringChoice::Source;
  const FactsPtr facts = state.facts();
  if (!facts) return {};
  const auto ofModel = [&](std::string name, Colouring (*make)(const ModelFacts&)) {
    return ColouringChoice{std::move(name), Source::Model, [=] { return make(*facts); }};
  };
  std::vector<ColouringChoice> choices = {
      ofModel("Category", colourByCategory),
      ofModel("Element type", colourByElementType),
      ofModel("Precision", colourByPrecision),
      ofModel("Parameters", colourByParameters),
      ofModel("MACs", colourByMacs),
      ofModel("Bytes", colourByBytes),
      {"Time", Source::Run,
       [facts, timeline = state.run.timeline] { return colourByTime(*facts, timeline); }}};
  for (const Target target : {Target::Tflite, Target::Micro})
    choices.push_back(
        {colouringNameOf(target), Source::Model, [=] { return colourByTarget(*facts, target); }});
  const ComparisonPtr& comparison = state.comparison.result;
  for (const ComparisonScale scale : kComparisonScales) {
    if (!comparison || comparison->model != facts->sharedModel()) break;
    choices.push_back({std::string(nameOf(scale)), Source::Script,
                       [=] { return colourByComparison(*facts, *comparison, scale); }});
  }
  if (const std::shared_ptr<const Metric>& shares = state.versions[state.version].sensitivity) {
    choices.push_back({"Sensitivity", Source::Script, [=] {
                         Colouring colouring = colourByNumber(*facts, "Sensitivity", *shares);
                         colouring.format = [](double x) {
                           return fmt::format("{:.1f}%", 100 * x);
                         };
                         return colouring;
                       }});
  }
  for (const auto& entry : state.metrics) {
    const std::optional<TimeUnit> unit = unitOfDeviceMetric(entry.first);
    // A profile in the other unit has taken its place.
    const auto isBlank = [](const auto& time) { return std::isnan(time.second); };
    if (unit && std::ranges::all_of(*entry.second, isBlank)) continue;
    choices.push_back({entry.first, Source::Script, [facts, entry, unit] {
                         return unit ? colourByDeviceTime(*facts, *unit, *entry.second)
                                     : colourByNumber(*facts, entry.first, *entry.second);
                       }});
  }
  return choices;
}

}  // namespace cs

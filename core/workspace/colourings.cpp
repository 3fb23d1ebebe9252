#include "core/workspace/colourings.h"

#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/report/comparison_colours.h"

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
  for (const auto& entry : state.metrics) {
    choices.push_back({entry.first, Source::Script, [facts, entry] {
                         return colourByNumber(*facts, entry.first, *entry.second);
                       }});
  }
  return choices;
}

}  // namespace cs

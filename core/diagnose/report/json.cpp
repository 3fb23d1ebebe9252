#include <cmath>

#include "core/diagnose/report/formats.h"
#include "core/diagnose/report/json_text.h"

namespace cs {
namespace {

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json toJson(const TensorError& error, Detail detail) {
  Json json;
  for (const Measure measure : kMeasures) {
    const std::optional<double> number = error.measure(measure);
    if (!number) continue;
    json[nameOf(measure)] =
        measure == Measure::Levels ? Json(static_cast<int64_t>(*number)) : Json(*number);
  }
  for (const Measure measure : kMeasures) {
    if (detail == Detail::ByTensor && measure != Measure::Sqnr) break;
    Json numbers;
    bool hasAny = false;
    for (int64_t channel = 0; channel < std::ssize(error.channels()); ++channel) {
      const std::optional<double> number = error.measure(measure, channel);
      hasAny |= number.has_value();
      numbers.push_back(!number                    ? Json()
                        : measure == Measure::Sqnr ? Json(std::round(*number * 10) / 10)
                                                   : Json(*number));
    }
    if (hasAny) json["channel_" + std::string(nameOf(measure))] = std::move(numbers);
  }
  return json;
}

Json toJson(const WhatIf& whatIf, const Comparison& comparison) {
  Json outputs;
  for (const WhatIf::End& end : whatIf.ends) {
    const ComparedTensor& compared = comparison.tensors[end.row];
    outputs.push_back({{"name", comparison.comparedGraph().tensors[compared.match.tensor].name},
                       {"before", toJson(compared.accumulated, Detail::ByTensor)},
                       {"after", toJson(end.error, Detail::ByTensor)}});
  }
  return {{"operator", whatIf.node},
          {"recovers", whatIf.recovers},
          {"verdict", whatIf.verdict},
          {"outputs", outputs}};
}

}  // namespace

std::string comparisonAsJson(const Comparison& comparison, Detail detail) {
  Json tensors = Json::array();
  for (const ComparedTensor& each : comparison.tensors) {
    tensors.push_back({{"operator", each.node},
                       {"tensor", each.match.tensor},
                       {"name", comparison.comparedGraph().tensors[each.match.tensor].name},
                       {"reference", each.referenceName},
                       {"matched_by", nameOf(each.match.how)},
                       {"axes", each.match.axes.empty() ? Json() : Json(each.match.axes)},
                       {"fault", textOrNull(each.fault ? each.fault->reason : "")},
                       {"local", toJson(each.local, detail)},
                       {"accumulated", toJson(each.accumulated, detail)}});
  }
  const Json json{
      {"culprit", comparison.culprit ? Json(*comparison.culprit) : Json()},
      {"verdict", comparison.verdict},
      {"subgraph", comparison.graph},
      {"records", comparison.records},
      {"rounding", nameOf(comparison.rounding)},
      {"rounding_hint", textOrNull(comparison.roundingHint)},
      {"what_if", comparison.whatIf ? toJson(*comparison.whatIf, comparison) : Json()},
      {"tensors", std::move(tensors)},
      {"unmatched",
       {{"model", comparison.unmatched}, {"reference", comparison.unmatchedReference}}}};
  return formatJson(json);
}

}  // namespace cs

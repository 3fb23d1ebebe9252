#include <cmath>

#include "core/diagnose/report/formats.h"
#include "core/diagnose/report/json_text.h"
#include "core/diagnose/report/token_report.h"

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

Json pathOf(const Comparison& comparison) {
  Json path = Json::array();
  for (const Comparison* level = &comparison; level && level->culprit;
       level = level->inside.get()) {
    path.push_back({{"subgraph", level->graph}, {"operator", *level->culprit}});
    if (level->iteration) path.back()["iteration"] = *level->iteration;
  }
  return path;
}

Json toJson(const OutputGap& gap) {
  const auto measured = [&](double db) { return gap.provesAnything() ? Json(db) : Json(); };
  return {{"name", gap.name()},
          {"sqnr_db", measured(gap.sqnr())},
          {"worst_sqnr_db", measured(gap.worstSqnr())},
          {"worst_record", textOrNull(gap.worstRecord())},
          {"answers", gap.answers()},
          {"changed_answers", gap.changedAnswers()}};
}

Json toJson(const EncodingLoss& loss, Detail detail) {
  Json json{{"operator", loss.node == kNoNode ? Json() : Json(loss.node)},
            {"tensor", loss.tensor},
            {"cause", nameOf(loss.cause)},
            {"reason", loss.reason},
            {"remedy", loss.remedy},
            {"clipping_db", loss.clippingDb},
            {"coarseness_db", loss.coarsenessDb},
            {"avoidable_db", loss.avoidableDb},
            {"gain_db", loss.gainDb}};
  if (detail == Detail::ByChannel && !loss.channelClippingDb.empty()) {
    json["channel_clipping_db"] = loss.channelClippingDb;
    json["channel_coarseness_db"] = loss.channelCoarsenessDb;
  }
  return json;
}

}  // namespace

std::string comparisonAsJson(const Comparison& comparison, Detail detail) {
  Json tensors = Json::array();
  for (const ComparedTensor& each : comparison.tensors) {
    const Ints& axes = each.match.alignment.axes;
    tensors.push_back({{"operator", each.node},
                       {"tensor", each.match.tensor},
                       {"name", comparison.comparedGraph().tensors[each.match.tensor].name},
                       {"reference", each.referenceName},
                       {"matched_by", nameOf(each.match.how)},
                       {"axes", axes.empty() ? Json() : Json(axes)},
                       {"fault", textOrNull(each.fault ? each.fault->reason : "")},
                       {"predicted_db", each.isMeasured() ? Json(each.predictedDb()) : Json()},
                       {"limit_db", each.isMeasured() ? Json(each.limitDb()) : Json()},
                       {"local", toJson(each.local, detail)},
                       {"accumulated", toJson(each.accumulated, detail)}});
  }
  Json outputs = Json::array();
  for (const OutputGap& gap : comparison.gaps) outputs.push_back(toJson(gap));
  Json differences = Json::array();
  for (const auto& [node, text, matters] : comparison.differences)
    differences.push_back({{"operator", node}, {"text", text}, {"matters", matters}});
  Json encodings = Json::array();
  for (const EncodingLoss& loss : comparison.losses) encodings.push_back(toJson(loss, detail));
  const Json json{
      {"outcome", nameOf(comparison.outcome)},
      {"culprit", comparison.culprit ? Json(*comparison.culprit) : Json()},
      {"culprit_path", pathOf(comparison)},
      {"verdict", comparison.verdict()},
      {"outputs", std::move(outputs)},
      {"random_inputs", comparison.hasRandomInputs},
      {"tolerance_db", comparison.toleranceDb ? Json(*comparison.toleranceDb) : Json()},
      {"differences", std::move(differences)},
      {"encodings", std::move(encodings)},
      {"subgraph", comparison.graph},
      {"records", comparison.records},
      {"rounding", nameOf(comparison.rounding)},
      {"rounding_hint", textOrNull(comparison.roundingHint)},
      {"what_if", comparison.whatIf ? toJson(*comparison.whatIf, comparison) : Json()},
      {"tokens", comparison.tokens ? tokenScoresAsJson(*comparison.tokens) : Json()},
      {"shown_token", comparison.tokens ? Json(comparison.shownToken) : Json()},
      {"tensors", std::move(tensors)},
      {"unmatched",
       {{"model", comparison.unmatched}, {"reference", comparison.unmatchedReference}}}};
  return formatJson(json);
}

}  // namespace cs

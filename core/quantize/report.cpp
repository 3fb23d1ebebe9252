#include "core/quantize/report.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/report/evaluation_report.h"

namespace cs {
namespace {

const QuantizeStep& lastKept(const Quantized& quantized) {
  return *std::ranges::find(quantized.steps.rbegin(), quantized.steps.rend(), true,
                            &QuantizeStep::isKept);
}

bool isJudged(const Quantized& quantized) {
  return !quantized.steps.empty() && !lastKept(quantized).standing.noises.empty();
}

Json orNull(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

}  // namespace

std::string describe(const Standing& standing) {
  if (standing.noises.empty()) return "not measured";
  return fmt::format("{:.1f} dB{}", standing.db(),
                     standing.accuracy ? ", " + formatShare(*standing.accuracy) : "");
}

Standing finalStanding(const Quantized& quantized) {
  return quantized.steps.empty() ? Standing() : lastKept(quantized).standing;
}

bool isStillBroken(const Quantized& quantized) {
  return isJudged(quantized) &&
         worstDbOf(lastKept(quantized).standing.noises) < OutputGap::kLeastDb;
}

std::vector<std::string> summaryOf(const Quantized& quantized) {
  const bool isInBlocks = quantized.recipe.precision == Precision::Block4;
  std::vector<std::string> sentences;
  if (isJudged(quantized)) {
    const QuantizeStep& last = lastKept(quantized);
    std::string text = fmt::format("On {} that were held out, it scores {}",
                                   plural(quantized.heldOut, isInBlocks ? "token" : "record"),
                                   describe(last.standing));
    if (last.standing.noises.size() > 1)
      text += fmt::format(" ({:.1f} dB in its worst part)", worstDbOf(last.standing.noises));
    if (&last != quantized.steps.data())
      text += ", and without repairs " + describe(quantized.steps[0].standing);
    if (quantized.floatAccuracy)
      text += "; the float model has " + formatShare(*quantized.floatAccuracy);
    sentences.push_back(text + ".");
    if (isStillBroken(quantized))
      sentences.push_back(
          fmt::format("That is broken: try {}, or other data.", isInBlocks ? "dynamic" : "16x8"));
  } else {
    sentences.emplace_back("Its results were not measured.");
  }
  const Precision precision = quantized.recipe.precision;
  sentences.push_back(
      needsCalibration(precision)
          ? fmt::format("{} of the multiply-adds and {} of the computed elements are in {}.",
                        formatShare(std::min(quantized.share.macs + 1e-9, 1.0)),
                        formatShare(std::min(quantized.share.elements + 1e-9, 1.0)),
                        nameOf(activationTypeOf(precision)))
          : fmt::format("{} of the multiply-adds have {} weights.",
                        formatShare(std::min(quantized.share.macs + 1e-9, 1.0)),
                        nameOf(weightTypeOf(precision))));
  if (quantized.drop)
    sentences.push_back(fmt::format("The drop is {:.3g} points.", 100 * *quantized.drop));
  return sentences;
}

ComparisonTable stepTable(const Quantized& quantized) {
  using Cell = ComparisonTable::Cell;
  const std::vector<QuantizeStep>& steps = quantized.steps;
  ComparisonTable table{.columns = {}, .rows = std::vector<ComparisonTable::Row>(steps.size())};
  table.columns = {
      {"Step", "", false, [&steps](size_t row) { return Cell{steps[row].title}; }},
      {"Score dB", "The mean SQNR of the results' parts, on the records that were held out", true,
       [&steps](size_t row) {
         return Cell{fmt::format("{:.1f}", steps[row].standing.db()), steps[row].standing.db()};
       }},
      {"Gain", "Over the last step that was kept", true, [&steps](size_t row) {
         return row == 0 ? Cell()
                         : Cell{fmt::format("{:+.1f}", steps[row].gainDb), steps[row].gainDb};
       }}};
  if (quantized.floatAccuracy) {
    table.columns.push_back({"Accuracy", "By the labels", true, [&steps](size_t row) {
                               const double accuracy = steps[row].standing.accuracy.value_or(0);
                               return Cell{formatShare(accuracy), accuracy};
                             }});
  }
  table.columns.push_back(
      {"Kept", "", false, [&steps](size_t row) { return Cell{steps[row].isKept ? "yes" : "no"}; }});
  return table;
}

std::string quantizationAsJson(const Quantized& quantized) {
  Json json{{"summary", join(summaryOf(quantized), " ")},
            {"score_db", isJudged(quantized) ? Json(lastKept(quantized).standing.db()) : Json()},
            {"broken", isStillBroken(quantized)},
            {"records", quantized.records},
            {"held_out", quantized.heldOut},
            {"float_accuracy", orNull(quantized.floatAccuracy)},
            {"drop", orNull(quantized.drop)},
            {"mac_share", quantized.share.macs},
            {"activation_share", quantized.share.elements},
            {"steps", Json::array()},
            {"recipe", Json::parse(recipeAsJson(quantized.recipe))},
            {"notices", quantized.result.notices}};
  for (const QuantizeStep& step : quantized.steps) {
    json["steps"].push_back({{"title", step.title},
                             {"score_db", step.standing.db()},
                             {"gain_db", step.gainDb},
                             {"accuracy", orNull(step.standing.accuracy)},
                             {"kept", step.isKept}});
  }
  return formatJson(json);
}

}  // namespace cs

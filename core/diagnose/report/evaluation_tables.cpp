#include "core/diagnose/report/evaluation_tables.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/compare/blame.h"
#include "core/diagnose/report/evaluation_report.h"

namespace cs {
namespace {

using Cell = ComparisonTable::Cell;

Cell shareCell(double share) { return {formatShare(share), share}; }
Cell countCell(int64_t count) { return {std::to_string(count), static_cast<double>(count)}; }

}  // namespace

ComparisonTable classTable(const Evaluation& evaluation) {
  const bool isLabelled = evaluation.own.score.records > 0;
  const auto own =
      std::make_shared<const std::vector<Score::OfClass>>(evaluation.scoreByClass().classes());
  const auto nameOf = [&evaluation](int64_t index) {
    return printable(evaluation.meaning.nameOfClass(index));
  };
  ComparisonTable table{.columns = {}, .rows = std::vector<ComparisonTable::Row>(own->size())};
  table.columns = {
      {"Class", isLabelled ? "By the labels" : "By the reference's answers", false,
       [=](size_t row) { return Cell{nameOf((*own)[row].index)}; }},
      {"Count", "How many it has", true, [=](size_t row) { return countCell((*own)[row].count); }},
      {isLabelled ? "Right" : "Same", "The share that the model finds", true,
       [=](size_t row) { return shareCell((*own)[row].share()); }}};
  if (isLabelled && evaluation.reference) {
    const auto theirs = std::make_shared<std::map<int64_t, double>>();
    for (const Score::OfClass& each : evaluation.reference->score.classes())
      (*theirs)[each.index] = each.share();
    table.columns.push_back({"Reference", "The share that the reference finds", true,
                             [=](size_t row) { return shareCell(theirs->at((*own)[row].index)); }});
  }
  table.columns.push_back(
      {"Most often taken for", "", false, [=](size_t row) {
         const Score::OfClass& each = (*own)[row];
         return each.mistakes == 0
                    ? Cell()
                    : Cell{fmt::format("{} ({}×)", nameOf(each.mistakenFor), each.mistakes)};
       }});
  return table;
}

ComparisonTable distanceTable(const Evaluation& evaluation) {
  constexpr std::pair<const char*, const char*> kMeasures[] = {
      {"MAE", "The mean absolute error"},
      {"MAPE", "The mean error as a share of the model's value"},
      {"MPEIR", "The mean over records of the largest error, as a share of the model's range"},
      {"MSE", "The mean squared error"},
      {"Top 1", "How often the largest element is the same"},
      {"Top 5", "The share of the five largest that are the same"}};
  const std::vector<OutputDistance>& outputs = evaluation.distances;
  ComparisonTable table{.columns = {}, .rows = std::vector<ComparisonTable::Row>(outputs.size())};
  table.columns.push_back(
      {"SQNR dB", "The reference's energy over the error's", true, [&outputs](size_t row) {
         return Cell{formatDb(outputs[row].errors.sqnr()), outputs[row].errors.sqnr()};
       }});
  for (size_t i = 0; i < std::size(kMeasures); ++i) {
    table.columns.push_back(
        {kMeasures[i].first, kMeasures[i].second, true, [&outputs, i](size_t row) {
           const double number = outputs[row].measures()[i].second;
           return std::isfinite(number) ? Cell{fmt::format("{:.3g}", number), number} : Cell();
         }});
  }
  table.columns.push_back(
      {"Output", "", false, [&outputs](size_t row) { return Cell{printable(outputs[row].name)}; }});
  return table;
}

ComparisonTable preprocessingTable(const Evaluation& evaluation) {
  const std::vector<PreprocessingTry>& tries = evaluation.tries;
  return {
      {{"Score",
        fmt::format("On {}, which score {} as they are", plural(evaluation.triedRecords, "record"),
                    formatShare(evaluation.triedAccuracy)),
        true, [&tries](size_t row) { return shareCell(tries[row].accuracy); }},
       {"Prepared as", "", false, [&tries](size_t row) { return Cell{tries[row].name}; }},
       {"Options", "", false, [&tries](size_t row) { return Cell{flagsFor(tries[row].options)}; }}},
      std::vector<ComparisonTable::Row>(tries.size())};
}

Lead leadOf(const Comparison& comparison) {
  const Comparison& inner = comparison.innermost();
  const std::string verdict = fmt::format("{}: {}.", comparison.headline, comparison.explanation);
  if (inner.culprit) return {NodeRef{inner.graph, *inner.culprit}, verdict};
  if (comparison.outcome != Diagnosis::Rounding && comparison.outcome != Diagnosis::Differs)
    return {std::nullopt, verdict};
  const auto leadTo = [&](NodeId node, const std::string& reason) {
    const NodeRef place{comparison.graph, node};
    return Lead{place, fmt::format("No one operator is at fault. Most is lost at {}: {}.",
                                   layerLabel(*comparison.model, place), reason)};
  };
  if (!comparison.losses.empty() && comparison.losses[0].node != kNoNode)
    return leadTo(comparison.losses[0].node, comparison.losses[0].reason);
  const auto noisiest = std::ranges::min_element(
      comparison.tensors, {},
      [](const ComparedTensor& each) { return each.isMeasured() ? each.localDb() : kExactDb; });
  if (noisiest == comparison.tensors.end() || !noisiest->isMeasured() ||
      noisiest->localDb() >= kExactDb)
    return {std::nullopt, verdict};
  return leadTo(noisiest->node,
                fmt::format("its own error leaves an SQNR of {:.1f} dB", noisiest->localDb()));
}

}  // namespace cs

#include "core/diagnose/report/tables.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/topology.h"

namespace cs {
namespace {

using Cell = ComparisonTable::Cell;
using Column = ComparisonTable::Column;

Cell textCell(std::string_view text) { return {printable(text)}; }

Cell indexCell(int64_t index) {
  return index < 0 ? Cell() : Cell{std::to_string(index), static_cast<double>(index)};
}

Cell measureCell(const TensorError& error, Measure measure, int64_t channel) {
  const std::optional<double> number = error.measure(measure, channel);
  if (!number) return {};
  switch (measure) {
    case Measure::Sqnr: return {formatDb(*number), number};
    case Measure::Cosine: return {fmt::format("{:.4f}", *number), number};
    case Measure::MaxSteps: return {fmt::format("{:.1f}", *number), number};
    case Measure::Clipped: return {fmt::format("{:.1f}%", 100 * *number), number};
    case Measure::Levels: return {fmt::format("{:.0f}", *number), number};
    default: return {fmt::format("{:.3g}", *number), number};
  }
}

std::string describe(const Alignment& alignment) {
  if (alignment.isExcerpt())
    return fmt::format(", {} only", plural(alignment.head + alignment.tail, "value"));
  return alignment.axes.empty() ? "" : ", axes " + formatShape(alignment.axes);
}

/// What a row measures.
struct Subject {
  const ComparedTensor& compared;
  int64_t channel;
};

void addMeasures(ComparisonTable& table, const std::function<Subject(size_t)>& subjectOf,
                 bool hasSteps) {
  constexpr std::pair<const char*, const char*> kTitles[] = {
      {"Local dB", "SQNR when the operator is given the reference's inputs"},
      {"Cosine", "Cosine of the angle between the result and the reference"},
      {"Max error", "The largest difference"},
      {"Mean error", "The mean of the absolute differences"},
      {"Steps", "The largest difference, in quantization steps"},
      {"Clipped", "The share of the reference's values outside the quantized range"},
      {"Levels", "How many different stored values occur"}};
  for (const Measure measure : kMeasures) {
    if (measure >= Measure::MaxSteps && !hasSteps) break;
    const auto& [title, help] = kTitles[static_cast<size_t>(measure)];
    table.columns.push_back({title, help, true, [=](size_t row) {
                               const Subject subject = subjectOf(row);
                               return measureCell(subject.compared.local, measure, subject.channel);
                             }});
    table.columns.back().measure = measure;
    if (measure != Measure::Sqnr) continue;
    table.columns.push_back(
        {"Total dB", "SQNR in a plain run, where errors accumulate", true, [=](size_t row) {
           const Subject subject = subjectOf(row);
           return measureCell(subject.compared.accumulated, Measure::Sqnr, subject.channel);
         }});
  }
}

/// Rows for the matched tensors, and then for `others`. The columns name their operators.
ComparisonTable operatorTable(const Comparison& comparison, const std::vector<TensorId>& others) {
  const Graph& graph = comparison.comparedGraph();
  ComparisonTable table;
  for (const ComparedTensor& each : comparison.tensors)
    table.rows.push_back({each.match.tensor, each.node, each.faultReason()});
  const Topology topology(graph);
  for (const TensorId id : others) table.rows.push_back({id, topology.producer(id), nullptr, true});
  const auto rowAt =
      [rows = std::make_shared<const std::vector<ComparisonTable::Row>>(table.rows)](size_t row) {
        return row < rows->size() ? (*rows)[row] : ComparisonTable::Row();
      };
  table.columns = {
      {"#", "The operator's index", true, [=](size_t row) { return indexCell(rowAt(row).node); }},
      {"Operator", "Its type", false,
       [&graph, rowAt](size_t row) {
         const NodeId node = rowAt(row).node;
         return node == kNoNode ? Cell() : textCell(shownName(graph.nodes[node]));
       }},
      {"Tensor", "Its result", false, [&graph, rowAt](size_t row) {
         const TensorId id = rowAt(row).tensor;
         return id == kNoTensor ? Cell() : textCell(tensorLabel(graph, id));
       }}};
  return table;
}

}  // namespace

ComparisonTable errorTable(const Comparison& comparison) {
  const std::vector<ComparedTensor>& tensors = comparison.tensors;
  ComparisonTable table = operatorTable(comparison, {});
  // The name, which is long, goes last.
  Column name = std::move(table.columns.back());
  table.columns.pop_back();
  const auto firstMeasure = std::ssize(table.columns);
  addMeasures(
      table, [&](size_t row) { return Subject{tensors[row], TensorError::kWhole}; },
      std::ranges::any_of(tensors, [](const auto& each) { return each.local.step() > 0; }));
  const auto worstChannel = [&](size_t row) {
    const TensorError& error = tensors[row].local;
    const int64_t channel = error.worstChannel();
    return channel < 0 ? Cell() : measureCell(error, Measure::Sqnr, channel);
  };
  table.columns.insert(table.columns.begin() + firstMeasure + 2,
                       {"Channel dB", "The local SQNR of the worst channel", true, worstChannel});
  const auto predicted = [&](size_t row) {
    const double db = tensors[row].predictedDb();
    return tensors[row].isMeasured() ? Cell{formatDb(db), db} : Cell();
  };
  table.columns.insert(
      table.columns.begin() + firstMeasure + 1,
      {"Rounding dB", "The local SQNR that rounding alone would give", true, predicted});
  table.columns.push_back(std::move(name));
  return table;
}

ComparisonTable matchTable(const Comparison& comparison) {
  const std::vector<ComparedTensor>& tensors = comparison.tensors;
  ComparisonTable table = operatorTable(comparison, comparison.unmatched);
  const size_t ours = table.rows.size();
  table.rows.resize(ours + comparison.unmatchedReference.size(), {.isLeftOver = true});
  table.columns.push_back({"Matched by", "What the pair rests on", false, [&](size_t row) {
                             if (row >= tensors.size()) return textCell("left over");
                             const TensorPair& match = tensors[row].match;
                             return textCell(std::string(nameOf(match.how)) +
                                             describe(match.alignment));
                           }});
  table.columns.push_back(
      {"Reference", "The reference's tensor", false, [&comparison, ours](size_t row) {
         if (row >= ours) return textCell(comparison.unmatchedReference[row - ours]);
         return row < comparison.tensors.size() ? textCell(comparison.tensors[row].referenceName)
                                                : Cell();
       }});
  return table;
}

ComparisonTable channelErrorTable(const ComparedTensor& compared) {
  ComparisonTable table;
  for (const ErrorSums& channel : compared.local.channels()) {
    const bool isAtFault = compared.fault && channel.sqnr() < compared.limitDb();
    table.rows.push_back({.fault = isAtFault ? compared.faultReason() : nullptr});
  }
  table.columns = {{"Channel", "Its index", true,
                    [](size_t row) { return indexCell(static_cast<int64_t>(row)); }}};
  addMeasures(
      table, [&](size_t row) { return Subject{compared, static_cast<int64_t>(row)}; },
      compared.local.step() > 0);
  return table;
}

ComparisonTable causeTable(const Comparison& comparison) {
  struct Cause {
    NodeId node;
    std::string text;
    const std::string* fault;
    const EncodingLoss* loss = nullptr;
  };
  std::vector<Cause> causes;
  for (const OperatorDifference& each : comparison.differences) {
    if (each.matters) causes.push_back({each.node, each.text, &each.text});
  }
  for (const EncodingLoss& each : comparison.losses) {
    const bool isBlamed =
        comparison.outcome == Diagnosis::Encoding && each.node == comparison.culprit;
    causes.push_back({each.node, each.reason, isBlamed ? &each.reason : nullptr, &each});
  }
  for (const OperatorDifference& each : comparison.differences) {
    if (!each.matters)
      causes.push_back({each.node, each.text + ", which does not matter here", nullptr});
  }
  const Graph& graph = comparison.comparedGraph();
  ComparisonTable table;
  for (const Cause& each : causes) {
    table.rows.push_back({each.node == kNoNode ? kNoTensor : graph.nodes[each.node].output(),
                          each.node, each.fault});
  }
  const auto shared = std::make_shared<const std::vector<Cause>>(std::move(causes));
  const auto lossAt = [shared](size_t row) { return (*shared)[row].loss; };
  const auto nodeAt = [shared](size_t row) { return (*shared)[row].node; };
  const auto dbColumn = [&](const char* title, const char* help, double EncodingLoss::* db) {
    return Column{title, help, true, [=](size_t row) {
                    const EncodingLoss* loss = lossAt(row);
                    return loss && loss->*db < kExactDb ? Cell{formatDb(loss->*db), loss->*db}
                                                        : Cell();
                  }};
  };
  table.columns = {
      {"#", "The operator's index", true, [=](size_t row) { return indexCell(nodeAt(row)); }},
      {"Operator", "Its type", false,
       [&graph, nodeAt](size_t row) {
         return textCell(nodeAt(row) == kNoNode ? "input" : shownName(graph.nodes[nodeAt(row)]));
       }},
      dbColumn("Gain dB", "What an output gains in a run without this loss", &EncodingLoss::gainDb),
      dbColumn("Clipping dB", "The SQNR that clipping alone leaves", &EncodingLoss::clippingDb),
      dbColumn("Steps dB", "The SQNR that the size of the steps alone leaves",
               &EncodingLoss::coarsenessDb),
      {"What", "How it differs from the reference, or what its encoding loses", false,
       [shared](size_t row) { return textCell((*shared)[row].text); }}};
  return table;
}

std::string formatDb(double db) { return db >= kExactDb ? "exact" : fmt::format("{:.1f}", db); }

double chartFloorDb(const Comparison& comparison) {
  // Differences far below the limit all mean the same.
  constexpr double kBelowLimitDb = 15;
  constexpr double kHighestLimitDb = 60;
  double floor = kHighestLimitDb;
  for (const ComparedTensor& each : comparison.tensors) {
    if (each.account.allowed > 0)
      floor = std::max(floor, std::min(each.limitDb(), kHighestLimitDb) + kBelowLimitDb);
  }
  return std::ceil(floor / 20) * 20;
}

}  // namespace cs

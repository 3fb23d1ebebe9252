#include "core/base/error.h"
#include "core/base/spreadsheet.h"
#include "core/base/text.h"
#include "core/diagnose/report/formats.h"

namespace cs {
namespace {

std::string textCell(std::string_view text) {
  std::string cell = "\"";
  for (const char c : asPlainCell(printable(text))) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string errorCells(const ComparedTensor& compared, int64_t channel) {
  std::string cells;
  for (const TensorError* error : {&compared.local, &compared.accumulated}) {
    for (const Measure measure : kMeasures) {
      const std::optional<double> number = error->measure(measure, channel);
      cells += number ? fmt::format(",{:.8g}", *number) : ",";
    }
  }
  return cells;
}

}  // namespace

std::string comparisonAsCsv(const Comparison& comparison, Detail detail) {
  const Graph& graph = comparison.comparedGraph();
  const bool isByChannel = detail == Detail::ByChannel;
  std::string csv = "operator,type,name,reference,matched_by,fault";
  for (const char* kind : {"local", "accumulated"}) {
    for (const Measure measure : kMeasures) csv += fmt::format(",{}_{}", kind, nameOf(measure));
  }
  csv += isByChannel ? ",channel\n" : "\n";
  for (const ComparedTensor& each : comparison.tensors) {
    const std::string names =
        fmt::format("{},{},{},{},{},", each.node, textCell(operatorName(graph.nodes[each.node])),
                    textCell(graph.tensors[each.match.tensor].name), textCell(each.referenceName),
                    nameOf(each.match.how));
    csv += names + textCell(each.fault ? each.fault->reason : "") +
           errorCells(each, TensorError::kWhole) + (isByChannel ? ",\n" : "\n");
    for (int64_t channel = 0; isByChannel && channel < std::ssize(each.local.channels()); ++channel)
      csv += fmt::format("{}{},{}\n", names, errorCells(each, channel), channel);
  }
  return csv;
}

}  // namespace cs

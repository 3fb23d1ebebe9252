#include "core/analysis/compare/comparison_csv.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

std::string textCell(std::string_view raw) {
  const std::string text = printable(raw);
  const size_t first = text.find_first_not_of(' ');
  const bool isFormula = first != std::string::npos &&
                         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  std::string cell = isFormula ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string errorCells(const TensorError& error) {
  const ErrorSums& whole = error.whole();
  if (whole.count + whole.nonFinite == 0) return ",,,,,,";
  return fmt::format(
      "{:.2f},{:.8g},{:.6g},{:.6g},{}", whole.sqnr(), whole.cosine(), whole.largest, whole.mean(),
      error.step() > 0 ? fmt::format("{:.2f},{:.6g},{}", whole.largest / error.step(),
                                     error.clippedShare(), error.levels())
                       : ",,");
}

}  // namespace

std::string comparisonAsCsv(const Graph& graph, const Comparison& comparison) {
  std::string csv = "operator,type,name,reference,matched_by,fault";
  for (const char* kind : {"local", "accumulated"}) {
    for (const char* metric :
         {"sqnr_db", "cosine", "max_error", "mean_error", "max_steps", "clipped", "levels"}) {
      csv += fmt::format(",{}_{}", kind, metric);
    }
  }
  csv += '\n';
  for (const ComparedTensor& each : comparison.tensors) {
    csv += fmt::format("{},{},{},{},{},{},{},{}\n", each.node,
                       textCell(operatorName(graph.nodes[each.node])),
                       textCell(graph.tensors[each.match.tensor].name),
                       textCell(each.referenceName), nameOf(each.match.how), textCell(each.fault),
                       errorCells(each.local), errorCells(each.accumulated));
  }
  return csv;
}

}  // namespace cs

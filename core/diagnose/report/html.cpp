#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/report/formats.h"
#include "core/diagnose/report/tables.h"

namespace cs {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<style>
body { font: 14px/1.5 sans-serif; color: #1f2430; background: #fff; max-width: 1000px;
       margin: 32px auto; padding: 0 16px }
h1 { font-size: 22px; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 16px; margin: 28px 0 2px }
p { margin: 6px 0 10px }
.note, .left td { color: #69707d }
.verdict { padding: 10px 14px; font-size: 15px; border-left: 4px solid #1f9254; background: #edf7f1 }
.verdict.fault { border-color: #d6303a; background: #fcf0f0 }
.verdict.unknown { border-color: #b7791f; background: #fdf6e7 }
table { border-collapse: collapse; width: 100%; font-size: 13px }
th, td { padding: 3px 8px; text-align: left; border-bottom: 1px solid #e4e7ec }
th { white-space: nowrap; border-color: #c5cad3 }
.name { overflow-wrap: anywhere; min-width: 11em }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
tr.fault td { color: #b8242d; background: #fcf0f0 }
svg { width: 100%; font-size: 12px; fill: #69707d }
</style>
)";

constexpr size_t kMostChannels = 32;

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : printable(text)) {
    const bool isMarkup = c == '&' || c == '<' || c == '>' || c == '"';
    html += isMarkup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return html;
}

std::string section(std::string_view title, std::string_view note, const std::string& body) {
  return fmt::format("<h2>{}</h2>\n<p class=\"note\">{}</p>\n{}", escaped(title), escaped(note),
                     body);
}

std::string tableOf(const ComparisonTable& table, const std::vector<size_t>& rows) {
  const auto classOf = [](const ComparisonTable::Column& column) {
    return column.isNumber ? "number" : "name";
  };
  std::string html = "<table>\n<tr>";
  for (const ComparisonTable::Column& column : table.columns) {
    html += fmt::format(R"(<th class="{}" title="{}">{}</th>)", classOf(column),
                        escaped(column.help), escaped(column.title));
  }
  for (const size_t index : rows) {
    const ComparisonTable::Row& row = table.rows[index];
    html += row.fault        ? "</tr>\n<tr class=\"fault\" title=\"" + escaped(*row.fault) + "\">"
            : row.isLeftOver ? "</tr>\n<tr class=\"left\">"
                             : "</tr>\n<tr>";
    for (const ComparisonTable::Column& column : table.columns) {
      html += fmt::format(R"(<td class="{}">{}</td>)", classOf(column),
                          escaped(column.cell(index).text));
    }
  }
  return html + "</tr>\n</table>\n";
}

std::vector<size_t> allRows(const ComparisonTable& table) {
  std::vector<size_t> rows(table.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::string tableOf(const ComparisonTable& table) { return tableOf(table, allRows(table)); }

std::string sectionIfAny(std::string_view title, std::string_view note,
                         const ComparisonTable& table) {
  return table.rows.empty() ? "" : section(title, note, tableOf(table));
}

std::string chartOf(const Comparison& comparison) {
  constexpr double kLeft = 52;
  constexpr double kWidth = 940;
  constexpr double kTop = 10;
  constexpr double kHeight = 170;
  const double floor = chartFloorDb(comparison);
  const auto yOf = [&](double db) { return kTop + kHeight * std::clamp(db / floor, 0.0, 1.0); };
  std::string svg = R"(<svg viewBox="0 0 1000 205" role="img">)";
  for (int db = 0; db <= floor; db += 20) {
    svg += fmt::format(R"(<path d="M{0} {1:.1f}h{2}" stroke="#e4e7ec"/>)"
                       R"(<text x="{3}" y="{4:.1f}" text-anchor="end">{5} dB</text>)",
                       kLeft, yOf(db), kWidth, kLeft - 6, yOf(db) + 4, db);
  }
  const double pitch = kWidth / static_cast<double>(comparison.tensors.size());
  const double bar = std::clamp(pitch * 0.7, 1.0, 28.0);
  const auto labelEvery = static_cast<size_t>(std::ceil(36 / pitch));
  std::string total;
  std::string limit;
  for (size_t row = 0; row < comparison.tensors.size(); ++row) {
    const ComparedTensor& each = comparison.tensors[row];
    const double x = kLeft + pitch * (static_cast<double>(row) + 0.5);
    const double height = std::max(kTop + kHeight - yOf(each.localDb()), each.fault ? 6.0 : 1.0);
    svg += fmt::format(
        "\n"
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)",
        x - bar / 2, kTop + kHeight - height, bar, height, each.fault ? "#d6303a" : "#8fabd6",
        escaped(nodeLabel(*comparison.model, {comparison.graph, each.node})));
    if (row % labelEvery == 0)
      svg +=
          fmt::format(R"(<text x="{:.1f}" y="198" text-anchor="middle">{}</text>)", x, each.node);
    total +=
        fmt::format("{:.1f},{:.1f} ", x, yOf(each.accumulated.measure(Measure::Sqnr).value_or(0)));
    limit += fmt::format("{0:.1f},{2:.1f} {1:.1f},{2:.1f} ", x - pitch / 2, x + pitch / 2,
                         yOf(each.limitDb()));
  }
  return svg + fmt::format(
                   "\n"
                   R"(<polyline points="{}" fill="none" stroke="#69707d" stroke-dasharray="4 4"/>)"
                   R"(<polyline points="{}" fill="none" stroke="#c06a1f" stroke-width="2"/></svg>)"
                   "\n",
                   limit, total);
}

std::string culpritChannels(const Comparison& comparison) {
  if (!comparison.culprit) return {};
  const ComparedTensor& compared = comparison.tensors[*comparison.culpritRow];
  const std::vector<ErrorSums>& channels = compared.local.channels();
  if (channels.empty()) return {};
  const ComparisonTable table = channelErrorTable(compared);
  std::vector<size_t> rows = allRows(table);
  std::ranges::stable_sort(rows, {}, [&](size_t row) { return channels[row].sqnr(); });
  rows.resize(std::min(rows.size(), kMostChannels));
  return section("The culprit's channels",
                 fmt::format("{} of {}, with the worst first.", rows.size(), channels.size()),
                 tableOf(table, rows));
}

}  // namespace

std::string comparisonAsHtml(const Comparison& comparison) {
  const std::string title =
      escaped(fileNameOf(comparison.label) + " against " + fileNameOf(comparison.referenceLabel));
  std::string html(kHead);
  html += fmt::format(
      "<title>{0}</title>\n<h1>{0}</h1>\n"
      "<p class=\"note\">Compared by Circlescope over {1}, with {2} rounding.</p>\n"
      "<p class=\"verdict{3}\">{4}</p>\n",
      title, plural(comparison.records, "record"), nameOf(comparison.rounding),
      comparison.outcome == Diagnosis::Rounding  ? ""
      : comparison.outcome == Diagnosis::Unknown ? " unknown"
                                                 : " fault",
      escaped(comparison.verdict()));
  for (const std::string& remark : comparison.remarks()) html += "<p>" + escaped(remark) + "</p>\n";
  for (const std::string& notice : comparison.notices)
    html += "<p class=\"note\">Note: " + escaped(notice) + "</p>\n";
  return html +
         section("Error along the run",
                 "SQNR by operator; higher up is worse. Bars are the local error, from the "
                 "reference's inputs, and red ones are faults. The line is the total error of a "
                 "plain run. Rounding noise stays below the dashes.",
                 chartOf(comparison)) +
         section("Errors", "All but the total SQNR is of the local error.",
                 tableOf(errorTable(comparison))) +
         culpritChannels(comparison) +
         sectionIfAny(
             "Causes",
             "How operators differ from the reference's, and what encodings cost the outputs.",
             causeTable(comparison)) +
         section("Matches",
                 fmt::format("{} matched. Left over: {} in the model, {} in the reference.",
                             plural(std::ssize(comparison.tensors), "tensor"),
                             comparison.unmatched.size(), comparison.unmatchedReference.size()),
                 tableOf(matchTable(comparison))) +
         "</html>\n";
}

}  // namespace cs

#include "core/diagnose/report/check_report.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/report/json_text.h"

namespace cs {
namespace {

std::string whatWasFound(const CheckResult& result) {
  const int64_t faults = std::ranges::count(result.findings, true, &Finding::isFault);
  const int64_t warnings = std::ssize(result.findings) - faults;
  const bool isCutShort = result.coverage.records > 0 && !result.coverage.isComplete;
  std::string text = faults > 0   ? plural(faults, "fault") + " found."
                     : isCutShort ? "No fault found, but the check is incomplete."
                                  : "No fault found.";
  return warnings > 0 ? fmt::format("{} {}.", text, plural(warnings, "warning")) : text;
}

std::string onWhat(const Coverage& coverage) {
  const std::string records =
      coverage.records > 1 ? fmt::format(" ({})", plural(coverage.records, "record")) : "";
  switch (coverage.inputs) {
    case Coverage::Inputs::None: return "";
    case Coverage::Inputs::Given: return " on the given inputs" + records;
    case Coverage::Inputs::PartlyRandom: return " on partly random inputs" + records;
    case Coverage::Inputs::Random: break;
  }
  return " on random inputs" + records;
}

std::string whatWasCovered(const Model& model, const Coverage& coverage) {
  if (coverage.records == 0) return "Checked the file only: no operator was run.";
  const int64_t all = operatorCount(model);
  const std::string operators =
      coverage.operatorsRun < all
          ? fmt::format("{} of {}", coverage.operatorsRun, plural(all, "operator"))
          : (all > 1 ? "all " : "its ") + plural(all, "operator");
  return fmt::format("Checked the file, and ran {}{}{}.", operators, onWhat(coverage),
                     coverage.hasStopped   ? ", until the run stopped"
                     : coverage.isComplete ? ""
                                           : ". The rest belong to other signatures, or to "
                                             "branches that were not taken");
}

}  // namespace

std::string checkSummary(const Model& model, const CheckResult& result) {
  return whatWasFound(result) + " " + whatWasCovered(model, result.coverage);
}

std::string checkAsJson(const Model& model, const CheckResult& result) {
  Json findings = Json::array();
  for (const Finding& finding : result.findings) {
    Json figures = Json::object();
    for (const auto& [name, value] : finding.figures) figures[std::string(name)] = value;
    findings.push_back({{"kind", nameOf(finding.kind)},
                        {"severity", nameOf(finding.severity)},
                        {"subgraph", finding.node ? Json(finding.node->graph) : Json()},
                        {"operator", finding.node ? Json(finding.node->node) : Json()},
                        {"tensor", finding.tensor == kNoTensor ? Json() : Json(finding.tensor)},
                        {"figures", figures},
                        {"message", finding.message(model)}});
  }
  constexpr std::string_view kInputs[] = {"none", "given", "partly_random", "random"};
  const Coverage& coverage = result.coverage;
  return formatJson({{"findings", findings},
                     {"complete", coverage.isComplete},
                     {"operators", operatorCount(model)},
                     {"operators_run", coverage.operatorsRun},
                     {"records", coverage.records},
                     {"inputs", kInputs[static_cast<size_t>(coverage.inputs)]},
                     {"summary", checkSummary(model, result)}});
}

}  // namespace cs

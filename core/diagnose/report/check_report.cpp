#include "core/diagnose/report/check_report.h"

#include "core/diagnose/report/json_text.h"

namespace cs {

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
  return formatJson({{"findings", findings}});
}

}  // namespace cs

#include "core/diagnose/report/diff_report.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/diagnose/report/json_text.h"

namespace cs {
namespace {

Json toJson(const std::optional<NodeRef>& place) {
  if (!place) return nullptr;
  return {{"subgraph", place->graph},
          {"operator", place->node == kNoNode ? Json() : Json(place->node)}};
}

Json toJson(const Change& change) {
  Json details = Json::array();
  for (const Change::Detail& detail : change.details) {
    details.push_back({{"aspect", nameOf(detail.aspect)},
                       {"subject", detail.subject},
                       {"before", detail.before},
                       {"after", detail.after},
                       {"text", detail.text()}});
  }
  return {{"kind", nameOf(change.kind)},     {"part", nameOf(change.part)},
          {"opcode", change.opcode},         {"name", change.name},
          {"before", toJson(change.before)}, {"after", toJson(change.after)},
          {"details", std::move(details)}};
}

}  // namespace

std::string diffAsText(const ModelDiff& diff) {
  constexpr std::string_view kMarks = "-+~";
  std::string text;
  for (const Change& change : diff.changes) {
    text +=
        fmt::format("{} {}\n", kMarks[static_cast<size_t>(change.kind)], printable(change.title()));
    for (const Change::Detail& detail : change.details)
      text += fmt::format("    {}\n", printable(detail.text()));
  }
  return text + diff.summary() + '\n';
}

std::string diffAsJson(const ModelDiff& diff) {
  Json changes = Json::array();
  for (const Change& change : diff.changes) changes.push_back(toJson(change));
  return formatJson({{"identical", diff.changes.empty()},
                     {"removed", diff.operatorsThatAre(Change::Kind::Removed)},
                     {"added", diff.operatorsThatAre(Change::Kind::Added)},
                     {"changed", diff.operatorsThatAre(Change::Kind::Changed)},
                     {"summary", diff.summary()},
                     {"changes", std::move(changes)}});
}

}  // namespace cs

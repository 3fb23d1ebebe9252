#include "core/passes/edit_log.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/analysis/model_facts.h"
#include "core/base/error.h"
#include "core/base/sort_unique.h"
#include "core/base/text.h"
#include "core/format/control_dependencies.h"
#include "core/format/one_tables.h"
#include "core/ir/buffer.h"
#include "core/passes/offline_plan.h"

namespace cs {
namespace {

using Ids = std::vector<int32_t>;

Ids mapped(Ids ids, const Ids& map) {
  for (int32_t& id : ids) id = id < 0 ? id : map[id];
  return ids;
}

/// The survivors of `earlier`, with `later`, ascending.
Ids united(const Ids& earlier, const Ids& map, const Ids& later) {
  Ids all = mapped(earlier, map);
  std::erase_if(all, [](int32_t id) { return id < 0; });
  all.insert(all.end(), later.begin(), later.end());
  sortUnique(all);
  return all;
}

bool keepsPorts(const Model& original, const PassResult& result) {
  for (size_t i = 0; i < result.logs.size(); ++i) {
    if (!result.logs[i].relaidPorts.empty() ||
        mapped(original.graphs[i].outputs, result.logs[i].tensorMap) !=
            result.model.graphs[i].outputs)
      return false;
  }
  return true;
}

/// Returns whether it could: every operator that the entry names must still be there, and in order.
bool renumberControlEdges(Metadata& entry, const std::vector<EditLog>& logs) {
  if (!entry.data || !entry.data->problem().empty()) return false;
  std::optional<ControlEdges> edges = decodeControlEdges(entry.data->content().text());
  if (!edges || edges->size() != logs.size()) return false;
  for (size_t graph = 0; graph < logs.size(); ++graph) {
    const Ids& map = logs[graph].nodeMap;
    const auto follow = [&](NodeId id) {
      return id >= 0 && id < std::ssize(map) ? map[id] : kNoNode;
    };
    for (ControlEdge& edge : (*edges)[graph]) {
      edge = {follow(edge.before), follow(edge.after)};
      if (edge.before == kNoNode || edge.after <= edge.before) return false;
    }
  }
  entry.data = std::make_shared<Buffer>(Bytes::copyOf(encodeControlEdges(*edges)));
  return true;
}

}  // namespace

std::vector<EditLog> unchangedLogs(const Model& model) {
  std::vector<EditLog> logs;
  for (const Graph& graph : model.graphs) {
    logs.push_back({Ids(graph.nodes.size()), Ids(graph.tensors.size()), {}});
    std::iota(logs.back().nodeMap.begin(), logs.back().nodeMap.end(), 0);
    std::iota(logs.back().tensorMap.begin(), logs.back().tensorMap.end(), 0);
  }
  return logs;
}

std::vector<EditLog> chained(const std::vector<EditLog>& first,
                             const std::vector<EditLog>& second) {
  std::vector<EditLog> logs;
  for (size_t i = 0; i < first.size(); ++i) {
    const EditLog& next = second[i];
    logs.push_back({mapped(first[i].nodeMap, next.nodeMap),
                    mapped(first[i].tensorMap, next.tensorMap),
                    united(first[i].added, next.nodeMap, next.added),
                    united(first[i].relaidPorts, next.tensorMap, next.relaidPorts)});
  }
  return logs;
}

void addFirings(Firings& firings, std::string_view pass, int64_t count) {
  const auto known = std::ranges::find(firings, pass, &Firings::value_type::first);
  (known == firings.end() ? firings.emplace_back(pass, 0) : *known).second += count;
}

std::string formatFirings(const Firings& firings) {
  std::vector<std::string> parts;
  for (const auto& [pass, count] : firings)
    parts.push_back(count == 1 ? pass : fmt::format("{} ×{}", pass, count));
  return join(parts);
}

PassResult chained(const PassResult& first, PassResult second) {
  if (second.rewrites == 0) {
    second.lastPass = first.lastPass;
    second.lastOperator = first.lastOperator;
  }
  second.rewrites += first.rewrites;
  for (const auto& [pass, count] : std::exchange(second.fired, first.fired))
    addFirings(second.fired, pass, count);
  second.logs = chained(first.logs, second.logs);
  second.notices.insert(second.notices.begin(), first.notices.begin(), first.notices.end());
  return second;
}

void requireStillValid(const Model& before, const Model& after) {
  const ModelFacts edited(std::make_shared<Model>(after));
  if (edited.problems().empty()) return;
  const ModelFacts original(std::make_shared<Model>(before));
  for (const Finding& problem : edited.problems()) {
    const auto countIn = [&](const ModelFacts& facts) {
      return std::ranges::count(facts.problems(), problem.reason, &Finding::reason);
    };
    require(edited.problems().size() <= original.problems().size() ||
                countIn(edited) <= countIn(original),
            "the model would be invalid: {}", problem.message(after));
  }
}

void refreshMetadata(const Model& original, PassResult& result) {
  require(
      !result.model.findMetadata("COMPRESSION_METADATA"),
      "a model with compressed weights cannot be edited, since their table goes by tensor index");
  for (Metadata& entry : std::exchange(result.model.metadata, {})) {
    const bool isStale =
        entry.name == kExecutionPlanTable || entry.name == kOfflinePlan ||
        (entry.name == "TFLITE_METADATA" && !keepsPorts(original, result)) ||
        (entry.name == kControlDependencies && !renumberControlEdges(entry, result.logs));
    if (isStale) {
      result.notices.push_back(
          fmt::format("dropped the metadata {}, which no longer fits the graph", entry.name));
    } else {
      result.model.metadata.push_back(std::move(entry));
    }
  }
  writeOrigins(result.model);
}

}  // namespace cs

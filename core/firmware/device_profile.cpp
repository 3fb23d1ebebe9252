#include "core/firmware/device_profile.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/seconds.h"
#include "core/base/byte_source.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/diagnose/report/json_text.h"
#include "core/firmware/profile_matching.h"

namespace cs {
namespace {

double totalOf(const DeviceProfile& profile) {
  double total = 0;
  for (const auto& [node, time] : profile.times) total += time;
  return total;
}

std::vector<std::pair<NodeRef, double>> slowestFirst(const DeviceProfile& profile) {
  std::vector<std::pair<NodeRef, double>> times(profile.times.begin(), profile.times.end());
  std::ranges::stable_sort(times, std::greater(), &std::pair<NodeRef, double>::second);
  return times;
}

std::string_view nameAt(const Model& model, NodeRef node) {
  const Graph& graph = model.graphs[node.graph];
  return nodeName(graph, graph.nodes[node.node]);
}

}  // namespace

DeviceProfile readDeviceProfile(const ModelFacts& facts, std::string text) {
  if (!facts.problems().empty())
    fail("the model is invalid: {}", facts.problems()[0].message(facts.model()));
  const ProfileLog log = parseProfileLog(std::move(text));
  return log.events.empty() ? matchBenchmark(facts.model(), log)
                            : matchMicroEvents(facts.model(), log.events);
}

DeviceProfile loadDeviceProfile(const ModelFacts& facts, const std::string& path) {
  return withContext(path, [&] {
    const ByteSource file = ByteSource::open(path);
    require(file.size() <= limits::kSourceTextBytes, "it is larger than {}",
            formatBytes(limits::kSourceTextBytes));
    return readDeviceProfile(facts, std::string(file.readAll().text()));
  });
}

std::string deviceMetricName(TimeUnit unit) {
  return unit == TimeUnit::Seconds ? "Device time" : "Device ticks";
}

std::optional<TimeUnit> unitOfDeviceMetric(std::string_view name) {
  for (const TimeUnit unit : kTimeUnits) {
    if (name == deviceMetricName(unit)) return unit;
  }
  return std::nullopt;
}

Colouring colourByDeviceTime(const ModelFacts& facts, TimeUnit unit,
                             const std::map<NodeRef, double>& times) {
  Colouring colouring = colourByNumber(facts, deviceMetricName(unit), times);
  colouring.least = 0;
  colouring.total = 0;
  for (const auto& [node, time] : times) *colouring.total += std::isnan(time) ? 0 : time;
  colouring.format = [unit](double time) { return formatTime(time, unit); };
  return colouring;
}

std::string formatTime(double time, TimeUnit unit) {
  if (unit == TimeUnit::Seconds) return formatSeconds(time);
  return formatCount(std::llround(std::min(time, 9e18))) + " ticks";
}

std::string summaryOf(const DeviceProfile& profile) {
  return fmt::format("{} took {} on the device", plural(std::ssize(profile.times), "operator"),
                     formatTime(totalOf(profile), profile.unit));
}

std::string profileAsText(const Model& model, const DeviceProfile& profile) {
  const double whole = totalOf(profile) + profile.unplaced;
  std::string text;
  for (const auto& [node, time] : slowestFirst(profile)) {
    text += fmt::format("{:>13} {:5.1f}%  {}  {}\n", formatTime(time, profile.unit),
                        whole > 0 ? 100 * time / whole : 0, printable(nodeLabel(model, node)),
                        printable(nameAt(model, node)));
  }
  return text + summaryOf(profile) + '\n';
}

std::string profileAsJson(const Model& model, const DeviceProfile& profile) {
  Json operators = Json::array();
  for (const auto& [node, time] : slowestFirst(profile)) {
    operators.push_back({{"subgraph", node.graph},
                         {"operator", node.node},
                         {"type", operatorName(model.graphs[node.graph].nodes[node.node])},
                         {"name", nameAt(model, node)},
                         {"time", time}});
  }
  const bool isMicro = profile.profiler == DeviceProfile::Profiler::Micro;
  return formatJson({{"profiler", isMicro ? "micro" : "benchmark_model"},
                     {"unit", profile.unit == TimeUnit::Seconds ? "seconds" : "ticks"},
                     {"total", totalOf(profile) + profile.unplaced},
                     {"unplaced", profile.unplaced},
                     {"operators", operators},
                     {"notices", profile.notices}});
}

}  // namespace cs

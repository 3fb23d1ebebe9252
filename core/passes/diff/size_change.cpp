#include "core/passes/diff/size_change.h"

#include <fmt/core.h>

#include "core/base/text.h"

namespace cs {
namespace {

int64_t operatorsIn(const ModelFacts& facts) {
  int64_t count = 0;
  for (const Graph& graph : facts.model().graphs) count += std::ssize(graph.nodes);
  return count;
}

}  // namespace

std::string describeSizeChange(const ModelFacts& before, const ModelFacts& after) {
  const Cost was = before.totalCost();
  const Cost is = after.totalCost();
  std::vector<std::string> parts;
  if (operatorsIn(before) != operatorsIn(after))
    parts.push_back(
        fmt::format("{} → {}", operatorsIn(before), plural(operatorsIn(after), "operator")));
  if (was.macs != is.macs)
    parts.push_back(fmt::format("{} → {} MACs", formatCount(was.macs), formatCount(is.macs)));
  if (was.bytes != is.bytes)
    parts.push_back(fmt::format("{} → {}", formatBytes(was.bytes), formatBytes(is.bytes)));
  return parts.empty() ? "the same operators, MACs and bytes in number" : join(parts);
}

}  // namespace cs

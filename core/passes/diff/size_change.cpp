#include "core/passes/diff/size_change.h"

#include <fmt/core.h>

#include <set>

#include "core/analysis/memory_plan.h"
#include "core/base/text.h"
#include "core/ir/buffer.h"

namespace cs {
namespace {

int64_t operatorsIn(const ModelFacts& facts) {
  int64_t count = 0;
  for (const Graph& graph : facts.model().graphs) count += std::ssize(graph.nodes);
  return count;
}

int64_t constantBytesIn(const Model& model) {
  std::set<const Buffer*> counted;
  int64_t bytes = 0;
  for (const Graph& graph : model.graphs) {
    for (const Tensor& tensor : graph.tensors) {
      if (tensor.data && counted.insert(tensor.data.get()).second) bytes += tensor.data->size();
    }
  }
  return bytes;
}

int64_t peakOf(const ModelFacts& facts) {
  const MemoryPlan plan = planMemory(facts, 0);
  return plan.liveBytes.empty() ? 0 : plan.liveBytes[plan.peakStep];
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
  const auto addBytes = [&](int64_t old, int64_t now, std::string_view what) {
    if (old != now)
      parts.push_back(fmt::format("{} → {} {}", formatBytes(old), formatBytes(now), what));
  };
  addBytes(constantBytesIn(before.model()), constantBytesIn(after.model()), "of weights");
  if (before.problems().empty() && after.problems().empty())
    addBytes(peakOf(before), peakOf(after), "of activations at the peak");
  return parts.empty() ? "as many operators, MACs, weights and activations" : join(parts);
}

}  // namespace cs

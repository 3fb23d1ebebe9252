#include "core/diagnose/report/arena_report.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "core/base/text.h"
#include "core/diagnose/report/json_text.h"
#include "core/format/dialect.h"
#include "core/format/model_writer.h"

namespace cs {
namespace {

int64_t flashBytesOf(const Model& model) {
  int64_t bytes = 0;
  const bool isExpressible = inexpressibleIn(Format::Tflite, model).empty();
  writeFlatModel(model, isExpressible ? Format::Tflite : model.format,
                 [&](std::string_view part) { bytes += std::ssize(part); });
  return bytes;
}

std::string_view describe(MicroKernels kernels) {
  return kernels == MicroKernels::Reference ? "the reference kernels" : "CMSIS-NN";
}

}  // namespace

std::vector<MicroArena::Item> DeviceMemory::items() const {
  std::vector<MicroArena::Item> all{{"activations and scratch buffers", arena.planned}};
  all.insert(all.end(), arena.tail.begin(), arena.tail.end());
  if (arena.transient > 0) all.push_back({"for a moment while allocating", arena.transient});
  return all;
}

std::string DeviceMemory::summary() const {
  std::string text = fmt::format("Arena {} with {}  ·  Flash {}", formatBytes(arena.total),
                                 describe(arena.kernels), formatBytes(flashBytes));
  if (!excess.empty())
    text += fmt::format("  ·  {} over the budget", formatBytes(arena.total - *device.budget));
  if (obstacles > 0) text += "  ·  It does not run there as it is";
  return text;
}

DeviceMemory deviceMemoryOf(const Model& model, const Device& device, const std::stop_token& stop) {
  DeviceMemory memory{device, microArena(model, device.kernels, stop), flashBytesOf(model)};
  if (device.budget) memory.excess = excessOver(*device.budget, model, memory.arena);
  memory.obstacles = std::ssize(obstaclesTo(Target::Micro, model, stop));
  return memory;
}

std::string deviceMemoryAsJson(const DeviceMemory& memory) {
  const MicroArena& arena = memory.arena;
  Json tail = Json::object();
  for (const auto& [name, bytes] : arena.tail) tail[name] = bytes;
  const std::optional<int64_t>& budget = memory.device.budget;
  return formatJson({{"kernels", microKernelNames()[static_cast<size_t>(arena.kernels)]},
                     {"planned", arena.planned},
                     {"tail", std::move(tail)},
                     {"transient", arena.transient},
                     {"total", arena.total},
                     {"has_offline_plan", arena.hasOfflinePlan},
                     {"flash", memory.flashBytes},
                     {"runs", memory.obstacles == 0},
                     {"budget", budget ? Json(*budget) : Json()},
                     {"fits", budget ? Json(memory.excess.empty()) : Json()}});
}

std::vector<std::string> deviceMemoryAsLines(const DeviceMemory& memory) {
  const MicroArena& arena = memory.arena;
  std::vector<std::string> lines{fmt::format(
      "{:>10}  bytes of arena on a 32-bit device, with {}{}", arena.total, describe(arena.kernels),
      arena.hasOfflinePlan ? " and the file's offline plan" : "")};
  for (const auto& [name, bytes] : memory.items())
    lines.push_back(fmt::format("{:>10}    {}", bytes, name));
  lines.push_back(
      fmt::format("{:>10}  bytes of flash, without the runtime's code", memory.flashBytes));
  if (memory.obstacles > 0)
    lines.emplace_back("These figures are a guess, since it does not run there as it is.");
  if (memory.device.budget)
    lines.push_back(memory.excess.empty() ? "It fits the budget."
                                          : "It does not fit: " + memory.excess + ".");
  return lines;
}

MemoryPlan planOfHead(const MicroArena& arena) {
  MemoryPlan plan;
  plan.order.resize(arena.starts.size());
  plan.liveBytes.resize(arena.starts.size());
  plan.arenaBytes = arena.planned;
  if (plan.order.empty()) return plan;
  std::iota(plan.order.begin(), plan.order.end(), 0);
  const auto stepAt = [&](int32_t time) {
    const auto next = std::ranges::upper_bound(arena.starts, time);
    return static_cast<int32_t>(std::max<int64_t>(next - arena.starts.begin() - 1, 0));
  };
  // Within one step, a subgraph's tensors come and go.
  std::map<int32_t, int64_t> changes;
  for (const int32_t start : arena.starts) changes[start] = 0;
  for (const ArenaBuffer& buffer : arena.buffers) {
    plan.blocks.push_back({buffer.tensor.graph == 0 ? buffer.tensor.tensor : kNoTensor,
                           stepAt(buffer.first), stepAt(buffer.last), buffer.bytes, buffer.offset});
    changes[buffer.first] += buffer.bytes;
    changes[buffer.last + 1] -= buffer.bytes;
  }
  int64_t live = 0;
  for (const auto& [time, change] : changes) {
    live += change;
    plan.liveBytes[stepAt(time)] = std::max(plan.liveBytes[stepAt(time)], live);
  }
  plan.peakStep =
      static_cast<int32_t>(std::ranges::max_element(plan.liveBytes) - plan.liveBytes.begin());
  std::ranges::stable_sort(plan.blocks, std::greater(), &MemoryPlan::Block::bytes);
  return plan;
}

int64_t parseBudget(std::string_view text) {
  constexpr double kMost = 0x1p40;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string unit = lowerCase(text.substr(end - text.data()));
  std::erase(unit, ' ');
  const bool isKilo = unit == "k" || unit == "kb" || unit == "kib";
  const bool isMega = unit == "m" || unit == "mb" || unit == "mib";
  number *= isKilo ? 0x1p10 : isMega ? 0x1p20 : 1;
  require(error == std::errc() && (isKilo || isMega || unit.empty() || unit == "b") &&
              number >= 1 && number <= kMost,
          "'{}' is no size of an arena, such as 96K, 1.5M or 98304", printable(text));
  return static_cast<int64_t>(number);
}

}  // namespace cs

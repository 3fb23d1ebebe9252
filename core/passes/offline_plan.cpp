// Each block in turn goes to the lowest place where it fits. Some order of turns gives the best
// packing, so the search is over orders: it starts with the largest first, as TFLite Micro does,
// and gives an earlier turn to the blocks that end above the bound, the most bytes needed at one
// step.

#include "core/passes/offline_plan.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "core/base/cancel.h"
#include "core/ir/buffer.h"
#include "core/targets/micro_arena.h"

namespace cs {
namespace {

/// In pairs of blocks that are looked at.
constexpr int64_t kMostWork = 20'000'000;
constexpr int64_t kMostRounds = 1500;
constexpr int64_t kUnplaced = -1;
/// The words of a plan before its offsets.
constexpr size_t kHeader = 3;

std::vector<size_t> indices(size_t count) {
  std::vector<size_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

struct Meetings {
  /// For each block, those that are needed at one of its steps.
  std::vector<std::vector<size_t>> others;
  int64_t work = 0;
  int64_t bound = 0;
};

Meetings meetingsOf(std::span<const Block> blocks) {
  Meetings meetings{std::vector<std::vector<size_t>>(blocks.size())};
  std::vector<size_t> byStart = indices(blocks.size());
  std::ranges::stable_sort(byStart, {}, [&](size_t i) { return blocks[i].first; });
  std::vector<size_t> alive;
  for (const size_t i : byStart) {
    std::erase_if(alive, [&](size_t other) { return blocks[other].last < blocks[i].first; });
    meetings.work += 1 + 2 * std::ssize(alive);
    if (meetings.work > kMostWork) break;
    int64_t bytes = blocks[i].bytes;
    for (const size_t other : alive) {
      meetings.others[other].push_back(i);
      bytes += blocks[other].bytes;
    }
    meetings.others[i] = alive;
    meetings.bound = std::max(meetings.bound, bytes);
    alive.push_back(i);
  }
  return meetings;
}

std::vector<int64_t> placeInTurn(std::span<const Block> blocks, const Meetings& meetings,
                                 const std::vector<size_t>& turns) {
  std::vector<int64_t> offsets(blocks.size(), kUnplaced);
  std::vector<std::pair<int64_t, int64_t>> taken;
  for (const size_t i : turns) {
    taken.clear();
    for (const size_t other : meetings.others[i]) {
      if (offsets[other] != kUnplaced)
        taken.emplace_back(offsets[other], offsets[other] + blocks[other].bytes);
    }
    std::ranges::sort(taken);
    offsets[i] = 0;
    for (const auto& [begin, end] : taken) {
      if (begin - offsets[i] >= blocks[i].bytes) break;
      offsets[i] = std::max(offsets[i], end);
    }
  }
  return offsets;
}

/// A version, the number of subgraphs and of tensors, and an offset or -1 for each tensor.
Metadata encodePlan(const Model& model, const std::vector<ArenaBuffer>& buffers,
                    const std::vector<int64_t>& offsets) {
  std::vector<size_t> starts{kHeader};
  for (const Graph& graph : model.graphs) starts.push_back(starts.back() + graph.tensors.size());
  std::vector<int32_t> words(starts.back(), -1);
  words[0] = 1;
  words[1] = static_cast<int32_t>(model.graphs.size());
  words[2] = static_cast<int32_t>(words.size() - kHeader);
  for (size_t i = 0; i < buffers.size(); ++i) {
    const TensorRef tensor = buffers[i].tensor;
    if (tensor.tensor != kNoTensor)
      words[starts[tensor.graph] + tensor.tensor] = static_cast<int32_t>(offsets[i]);
  }
  return {std::string(kOfflinePlan),
          std::make_shared<Buffer>(Bytes::copyOf(asText(words.data(), std::ssize(words))))};
}

}  // namespace

std::vector<int64_t> pack(std::span<const Block> blocks, const std::stop_token& stop) {
  const Meetings meetings = meetingsOf(blocks);
  if (blocks.empty() || meetings.work > kMostWork) return {};
  std::vector<double> urgency;
  for (const Block& block : blocks) urgency.push_back(static_cast<double>(block.bytes));
  std::vector<size_t> turns = indices(blocks.size());
  // Uneven gains keep blocks from taking turns in a circle. The same model gets the same plan.
  std::minstd_rand random(blocks.size());
  const auto gain = [&] { return 1 + static_cast<double>(random() % 256) / 512; };

  std::vector<int64_t> best;
  int64_t lowest = INT64_MAX;
  const int64_t rounds = std::min(kMostRounds, kMostWork / meetings.work);
  for (int64_t round = 0; round < rounds && lowest > meetings.bound; ++round) {
    throwIfCancelled(stop);
    std::ranges::stable_sort(turns, std::greater(), [&](size_t i) { return urgency[i]; });
    std::vector<int64_t> offsets = placeInTurn(blocks, meetings, turns);
    int64_t height = 0;
    for (size_t i = 0; i < blocks.size(); ++i) {
      height = std::max(height, offsets[i] + blocks[i].bytes);
      if (offsets[i] + blocks[i].bytes > meetings.bound) urgency[i] *= gain();
    }
    if (height >= lowest) continue;
    lowest = height;
    best = std::move(offsets);
  }
  return best;
}

bool hasForeignPlan(const Model& model) {
  const Metadata* plan = model.findMetadata(kOfflinePlan);
  if (!plan) return false;
  size_t tensors = 0;
  for (const Graph& graph : model.graphs) tensors += graph.tensors.size();
  return !plan->data || std::cmp_less(plan->data->size(), (kHeader + tensors) * sizeof(int32_t)) ||
         plan->data->content().read<uint32_t>((kHeader - 1) * sizeof(int32_t)) != tensors;
}

bool dropOfflinePlan(Model& model) {
  return std::erase_if(model.metadata,
                       [](const Metadata& entry) { return entry.name == kOfflinePlan; }) > 0;
}

std::optional<Model> withOfflinePlan(const Model& model, const std::stop_token& stop) {
  Model planned = model;
  dropOfflinePlan(planned);
  const std::vector<ArenaBuffer> buffers = arenaBuffers(planned);
  std::vector<Block> blocks;
  for (const ArenaBuffer& buffer : buffers)
    blocks.push_back({buffer.bytes, buffer.first, buffer.last});
  const std::vector<int64_t> offsets = pack(blocks, stop);
  if (offsets.empty() || std::ranges::max(offsets) > INT32_MAX) return std::nullopt;
  planned.metadata.push_back(encodePlan(planned, buffers, offsets));
  if (microArena(planned).planned >= microArena(model).planned) return std::nullopt;
  return planned;
}

}  // namespace cs

#include "core/targets/micro_arena.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "core/base/cancel.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/ir/buffer.h"
#include "core/ops/static_types.h"
#include "core/targets/lifetimes.h"
#include "core/targets/micro_footprint.h"

namespace cs {
namespace {

using micro::aligned;
using micro::bytesOf;

// The sizes of its records.
constexpr int64_t kAllocatorBytes = 160;
constexpr int64_t kSubgraphBytes = 8;
constexpr int64_t kEvalTensorBytes = 12;
constexpr int64_t kNodeBytes = 32;
constexpr int64_t kTensorBytes = 32;
constexpr int64_t kQuantizationBytes = 16;
constexpr int64_t kScratchRequestBytes = 12;
constexpr int64_t kSpareScratchRequests = 12;
constexpr int64_t kAllocationInfoBytes = 24;
constexpr int64_t kPlannerBytes = 40;
constexpr int64_t kPointerBytes = 4;
constexpr int32_t kNoOffset = -1;

/// A TfLiteTensor, as made for each port, and for each operand while its kernel prepares.
int64_t fullTensorBytes(const Tensor& tensor) {
  const QuantizationPtr& quantization = tensor.type.quantization;
  if (!quantization || quantization->scales.empty()) return kTensorBytes;
  return kTensorBytes + kQuantizationBytes + 4 * (1 + std::ssize(quantization->scales));
}

class ArenaPlanner {
 public:
  ArenaPlanner(const Model& model, MicroKernels kernels, const std::stop_token& stop)
      : model_(model), stop_(stop), arena_{.kernels = kernels} {}

  MicroArena plan() {
    require(model_.hasGraph(0), "it has no graph");
    for (int32_t graph = 0; graph < std::ssize(model_.graphs); ++graph) addTensors(graph);
    readOfflinePlan();
    for (int32_t graph = 0; graph < std::ssize(model_.graphs); ++graph) addOperators(graph);
    markLifetimes(0, 0);
    place();
    addUp();
    return std::move(arena_);
  }

 private:
  struct Slot {
    ArenaBuffer buffer;
    bool needsMemory;
    bool isVariable = false;
    int32_t plannedOffset = kNoOffset;
  };

  void addTensors(int32_t index) {
    const Graph& graph = model_.graphs[index];
    const Topology topology(graph);
    const StaticTypes types(model_, graph, topology);
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id)
      require(types.facts(id).problem.empty(), "{}: {}", nodeLabel(model_, {index, id}),
              types.facts(id).problem);
    firstSlots_.push_back(slots_.size());
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      const Tensor& tensor = graph.tensors[id];
      const int64_t bytes = aligned(bytesOf(tensor.type));
      const bool hasData = tensor.data && tensor.data->size() > 0;
      slots_.push_back({{{index, id}, kNoNode, bytes},
                        !hasData && !tensor.isVariable && bytes > 0,
                        tensor.isVariable});
    }
  }

  void readOfflinePlan() {
    constexpr size_t kHeader = 3;
    const Metadata* plan = model_.findMetadata("OfflineMemoryAllocation");
    if (!plan || !plan->data) return;
    const Bytes bytes = plan->data->content();
    std::vector<int32_t> numbers(bytes.size() / sizeof(int32_t));
    std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(int32_t));
    require(numbers.size() >= kHeader + slots_.size() && numbers[2] == std::ssize(slots_),
            "its offline memory plan is not for its {}", plural(std::ssize(slots_), "tensor"));
    arena_.hasOfflinePlan = true;
    for (size_t i = 0; i < slots_.size(); ++i) {
      slots_[i].plannedOffset = std::max(numbers[kHeader + i], kNoOffset);
      slots_[i].needsMemory |= slots_[i].isVariable && slots_[i].plannedOffset != kNoOffset;
    }
  }

  void addOperators(int32_t index) {
    const Graph& graph = model_.graphs[index];
    std::map<TensorId, std::string> names;
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      const Node& node = graph.nodes[id];
      const micro::Footprint own = micro::footprintOf(graph, node, arena_.kernels);
      operatorBytes_ += kNodeBytes + own.options;
      kernelBytes_ += own.data;
      multiplierBytes_ += own.multipliers;
      for (const int64_t bytes : own.scratch) {
        scratchOf_[{index, id}].push_back(slots_.size());
        slots_.push_back({{{index, kNoTensor}, id, aligned(bytes)}, true});
        ++scratchCount_;
      }
      int64_t preparing = 0;
      for (const auto* ids : {&node.inputs, &node.outputs}) {
        for (const TensorId tensor : *ids)
          preparing += graph.hasTensor(tensor) ? fullTensorBytes(graph.tensors[tensor]) : 0;
      }
      // Some kernels fetch their operands twice over.
      preparingBytes_ = std::max(preparingBytes_, 2 * preparing);
      if (node.code == Op::VarHandle) {
        // It points into its kernel's data.
        slots_[firstSlots_[index] + node.output()].needsMemory = false;
        const auto options = node.options.as<VarHandleOptions>();
        names[node.output()] = options.container + '/' + options.sharedName;
      } else if (node.code == Op::AssignVariable) {
        int64_t& bytes = resourceBytes_[names[node.input(0)]];
        bytes = std::max(bytes, aligned(bytesOf(graph.tensors[node.input(1)].type)));
      }
    }
  }

  void markLifetimes(int64_t index, int depth) {
    require(depth <= limits::kSubgraphNesting, "subgraphs are nested deeper than the limit of {}",
            limits::kSubgraphNesting);
    const Graph& graph = model_.graphs[index];
    const auto touch = [&](const std::vector<TensorId>& ids, bool creates) {
      for (const TensorId id : ids) {
        if (!graph.hasTensor(id)) continue;
        ArenaBuffer& buffer = slots_[firstSlots_[index] + id].buffer;
        if (creates && buffer.first < 0) buffer.first = now_;
        buffer.last = now_;
      }
    };
    touch(graph.inputs, true);
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      throwIfCancelled(stop_);
      const Node& node = graph.nodes[id];
      const int32_t start = ++now_;
      require(start < limits::kDefaultSteps, "its subgraphs call each other too often");
      if (depth == 0) arena_.starts.push_back(start);
      touch(node.outputs, true);
      if (node.code == Op::If || node.code == Op::While || node.code == Op::CallOnce) {
        for (const SubgraphCall& call : subgraphsOf(node)) {
          ++now_;
          markLifetimes(call.graph, depth + 1);
        }
      }
      touch(node.inputs, false);
      touch(node.outputs, false);
      const auto scratch = scratchOf_.find({static_cast<int32_t>(index), id});
      for (size_t i = 0; scratch != scratchOf_.end() && i < scratch->second.size(); ++i) {
        ArenaBuffer& buffer = slots_[scratch->second[i]].buffer;
        if (buffer.first < 0) buffer.first = start;
        buffer.last = now_;
      }
    }
    touch(graph.outputs, true);
  }

  /// Those of an offline plan go first. Then the largest, of equal ones the later, each in the
  /// lowest gap.
  void place() {
    std::vector<Slot*> order;
    for (auto slot = slots_.rbegin(); slot != slots_.rend(); ++slot) {
      if (slot->needsMemory) order.push_back(&*slot);
    }
    std::ranges::stable_sort(order, std::greater(), [](const Slot* slot) {
      return std::pair(slot->plannedOffset != kNoOffset, slot->buffer.bytes);
    });
    Lifetimes<ArenaBuffer> placed(-1, now_);
    for (Slot* slot : order) {
      throwIfCancelled(stop_);
      ArenaBuffer& buffer = slot->buffer;
      buffer.offset =
          slot->plannedOffset != kNoOffset ? slot->plannedOffset : placed.lowestGapFor(buffer);
      placed.add(buffer);
      arena_.planned = std::max(arena_.planned, buffer.offset + buffer.bytes);
    }
    for (const Slot& slot : slots_) {
      if (slot.needsMemory) arena_.buffers.push_back(slot.buffer);
    }
  }

  void addUp() {
    const Graph& main = model_.graphs[0];
    const int64_t tensors = std::ssize(slots_) - scratchCount_;
    int64_t variables = 0;
    for (const Slot& slot : slots_)
      variables += slot.isVariable && !slot.needsMemory ? slot.buffer.bytes : 0;
    for (const auto& [name, bytes] : resourceBytes_) variables += bytes;
    int64_t ports = 0;
    for (const auto* ids : {&main.inputs, &main.outputs}) {
      int64_t records = 0;
      for (const TensorId id : *ids)
        records += main.hasTensor(id) ? fullTensorBytes(main.tensors[id]) : 0;
      ports += aligned(kPointerBytes * std::ssize(*ids)) + aligned(records);
    }
    arena_.tail = {
        {"tensor records", aligned(kEvalTensorBytes * tensors) + ports},
        {"operator records and options", aligned(operatorBytes_)},
        {"kernel data", kernelBytes_ + aligned(kPointerBytes * scratchCount_)},
        {"per-channel multipliers", multiplierBytes_},
        {"variables", variables},
        {"allocator", aligned(kAllocatorBytes + kSubgraphBytes * std::ssize(model_.graphs))}};
    std::erase_if(arena_.tail, [](const MicroArena::Item& item) { return item.bytes == 0; });
    std::ranges::stable_sort(arena_.tail, std::greater(), &MicroArena::Item::bytes);

    const int64_t requests = kScratchRequestBytes * (scratchCount_ + kSpareScratchRequests);
    const int64_t planning = aligned(kPointerBytes * std::ssize(model_.graphs) +
                                     kAllocationInfoBytes * std::ssize(slots_)) +
                             kPlannerBytes * std::ssize(arena_.buffers);
    // The ports are made last, when that is over.
    const int64_t busiest =
        aligned(requests) + aligned(std::max(planning, preparingBytes_)) - ports;
    arena_.transient = std::max<int64_t>(aligned(busiest) - arena_.planned, 0);
    arena_.total = arena_.planned + arena_.tailBytes() + arena_.transient;
  }

  const Model& model_;
  const std::stop_token& stop_;
  MicroArena arena_;
  /// Every tensor of every subgraph, and then the scratch buffers.
  std::vector<Slot> slots_;
  std::vector<size_t> firstSlots_;
  std::map<NodeRef, std::vector<size_t>> scratchOf_;
  int64_t scratchCount_ = 0;
  int32_t now_ = 0;
  int64_t operatorBytes_ = 0;
  int64_t kernelBytes_ = 0;
  int64_t multiplierBytes_ = 0;
  int64_t preparingBytes_ = 0;
  std::map<std::string, int64_t> resourceBytes_;
};

}  // namespace

int64_t MicroArena::tailBytes() const {
  int64_t sum = 0;
  for (const Item& item : tail) sum += item.bytes;
  return sum;
}

std::vector<ArenaBuffer> arenaBuffers(const Model& model, MicroKernels kernels) {
  return microArena(model, kernels).buffers;
}

MicroArena microArena(const Model& model, MicroKernels kernels, const std::stop_token& stop) {
  return ArenaPlanner(model, kernels, stop).plan();
}

std::string excessOver(int64_t budget, const Model& model, const MicroArena& arena) {
  if (arena.total <= budget) return {};
  // No order and no plan can hold less than one operator needs at once.
  std::map<TensorId, int64_t> sizes;
  std::map<NodeId, int64_t> needs;
  for (const ArenaBuffer& buffer : arena.buffers) {
    if (buffer.tensor.graph == 0)
      (buffer.node == kNoNode ? sizes[buffer.tensor.tensor] : needs[buffer.node]) += buffer.bytes;
  }
  std::pair<int64_t, NodeId> hungriest{0, kNoNode};
  for (NodeId id = 0; id < std::ssize(model.graphs[0].nodes); ++id) {
    const Node& node = model.graphs[0].nodes[id];
    std::set<TensorId> own(node.inputs.begin(), node.inputs.end());
    own.insert(node.outputs.begin(), node.outputs.end());
    for (const TensorId tensor : own) needs[id] += sizes[tensor];
    if (needs[id] > hungriest.first) hungriest = {needs[id], id};
  }
  const std::string excess = fmt::format("its arena takes {} bytes, {} more than the budget of {}",
                                         arena.total, arena.total - budget, budget);
  if (hungriest.first + arena.tailBytes() <= budget || hungriest.second == kNoNode)
    return excess +
           ". Another order or an offline plan may save that: try `optimize --target micro`";
  return fmt::format(
      "{}. No plan can meet it, since {} alone needs {} at once, beside a tail of {}", excess,
      nodeLabel(model, {0, hungriest.second}), hungriest.first, arena.tailBytes());
}

}  // namespace cs

#include "core/format/one_tables.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/error.h"
#include "core/ir/buffer.h"
#include "core/ir/topology.h"

namespace cs {
namespace {

using Words = std::vector<uint32_t>;
using Entries = std::map<uint32_t, std::string>;

/// `unit` is the size of what the entries' lengths count.
Entries readTable(const Model& model, std::string_view name, int64_t unit) {
  const Metadata* metadata = model.findMetadata(name);
  if (!metadata || !metadata->data) return {};
  return withContext(name, [&] {
    const Bytes table = metadata->data->content();
    Entries entries;
    int64_t at = 4;
    for (uint32_t left = table.read<uint32_t>(0); left > 0; --left) {
      const auto key = table.read<uint32_t>(at);
      const Bytes payload = table.slice(at + 8, unit * table.read<uint32_t>(at + 4));
      require(entries.emplace(key, payload.text()).second, "key {} occurs twice", key);
      at += 8 + payload.size();
    }
    require(at == table.size(), "{} bytes are left over", table.size() - at);
    return entries;
  });
}

void writeTable(Model& model, std::string_view name, const Entries& entries, size_t unit) {
  std::string table;
  const auto append = [&](size_t number) {
    const auto word = static_cast<uint32_t>(number);
    table += asText(&word, 1);
  };
  append(entries.size());
  for (const auto& [key, payload] : entries) {
    append(key);
    append(payload.size() / unit);
    table += payload;
  }
  std::erase_if(model.metadata, [&](const Metadata& entry) { return entry.name == name; });
  model.metadata.push_back({std::string(name), std::make_shared<Buffer>(Bytes::copyOf(table))});
}

Words wordsOf(const std::string& payload) {
  Words words(payload.size() / 4);
  std::ranges::copy(payload, reinterpret_cast<char*>(words.data()));
  return words;
}

void applyStoredOrigins(Model& model) {
  for (const auto& [id, name] : readTable(model, kSourceTable, 1)) {
    model.sources[id] = name.substr(0, name.find('\0'));
  }
  Graph& graph = model.graphs[0];
  for (const auto& [index, payload] : readTable(model, kOperatorTable, 4)) {
    require(index < graph.nodes.size(), "{} lists operator {}, which does not exist",
            kOperatorTable, index);
    Words origins = wordsOf(payload);
    std::erase_if(origins, [&](uint32_t id) { return !model.sources.contains(id); });
    std::ranges::sort(origins);
    graph.nodes[index].origins = std::move(origins);
  }
}

/// ONE makes a node of these last operands even where the file leaves them out.
bool omitsOperand(const Node& node) {
  return (node.code == Op::TransposeConv && node.inputs.size() == 3) ||
         (node.code == Op::Reshape && node.inputs.size() == 1);
}

bool hasOutputNodes(const Node& node) {
  constexpr Op kAnyNumberOfOutputs[] = {Op::Custom, Op::If,     Op::While,
                                        Op::Split,  Op::SplitV, Op::Unpack};
  return node.outputs.size() > 1 || std::ranges::count(kAnyNumberOfOutputs, node.code) > 0;
}

/// Numbers operators as ONE does: in a depth-first post-order walk from the outputs, which also
/// counts inputs, constants, absent operands, each used output of an operator that can have
/// several, and the graph's outputs.
std::map<uint32_t, NodeId> operatorsByPlanKey(const Graph& graph) {
  struct Visit {
    TensorId tensor;
    size_t nextOperand = 0;
  };
  const Topology topology(graph);
  std::vector<bool> seenTensors(graph.tensors.size());
  std::vector<bool> seenNodes(graph.nodes.size());
  std::map<uint32_t, NodeId> operators;
  std::vector<Visit> stack;
  uint32_t position = 0;
  const auto enter = [&](TensorId tensor) {
    if (graph.hasTensor(tensor) && seenTensors[tensor]) return;
    if (graph.hasTensor(tensor)) seenTensors[tensor] = true;
    const NodeId producer = topology.producer(tensor);
    if (producer == kNoNode || seenNodes[producer]) {
      ++position;
      return;
    }
    seenNodes[producer] = true;
    stack.push_back({tensor});
  };
  for (const TensorId output : graph.outputs) {
    enter(output);
    while (!stack.empty()) {
      const NodeId id = topology.producer(stack.back().tensor);
      const Node& node = graph.nodes[id];
      if (stack.back().nextOperand < node.inputs.size()) {
        enter(node.inputs[stack.back().nextOperand++]);
        continue;
      }
      if (omitsOperand(node)) ++position;
      operators[position++] = id;
      if (hasOutputNodes(node)) ++position;
      stack.pop_back();
    }
    ++position;
  }
  return operators;
}

}  // namespace

void readOrigins(Model& model) {
  try {
    applyStoredOrigins(model);
  } catch (const Error& error) {
    model.readWarnings.push_back(fmt::format("origins are ignored: {}", error.what()));
  }
  // ONE's exporter leaves the operator table empty, so names are often all there is to go by.
  std::unordered_map<std::string_view, uint32_t> storedByName;
  for (const auto& [id, name] : model.sources) storedByName.emplace(name, id);
  uint32_t nextId = model.sources.empty() ? 0 : model.sources.rbegin()->first + 1;
  for (Graph& graph : model.graphs) {
    for (Node& node : graph.nodes) {
      if (!node.origins.empty()) continue;
      const std::string_view name = nodeName(graph, node);
      if (const auto stored = storedByName.find(name); stored != storedByName.end()) {
        node.origins = {stored->second};
      } else {
        model.sources.emplace_hint(model.sources.end(), nextId, name);
        node.origins = {nextId++};
      }
    }
  }
}

void writeOrigins(Model& model) {
  Entries sources;
  for (const auto& [id, name] : model.sources) sources[id] = name + '\0';
  Entries operators;
  for (const Node& node : model.graphs[0].nodes) {
    operators.emplace(operators.size(), asText(node.origins.data(), std::ssize(node.origins)));
  }
  writeTable(model, kSourceTable, sources, 1);
  writeTable(model, kOperatorTable, operators, 4);
}

bool isOriginTable(const Metadata& entry) {
  return entry.name == kSourceTable || entry.name == kOperatorTable;
}

std::map<NodeId, PlanEntry> readExecutionPlan(const Model& model) {
  const Entries entries = readTable(model, kExecutionPlanTable, 4);
  if (entries.empty()) return {};
  std::map<NodeId, PlanEntry> plan;
  for (const auto& [key, node] : operatorsByPlanKey(model.graphs[0])) {
    const auto entry = entries.find(key);
    if (entry == entries.end() || entry->second.empty()) continue;
    const Words words = wordsOf(entry->second);
    plan[node] = {words[0], {words.begin() + 1, words.end()}};
  }
  return plan;
}

}  // namespace cs

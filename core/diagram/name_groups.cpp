#include <algorithm>
#include <queue>
#include <unordered_map>

#include "core/base/text.h"
#include "core/diagram/grouping.h"

namespace cs {
namespace {

constexpr int kDeepestPath = 12;
constexpr int32_t kSmallestGroup = 3;

/// The tree of name paths. Folder 0 is the root.
class Folders {
 public:
  struct Folder {
    std::string_view path;
    int32_t parent = 0;
    int32_t operators = 0;
  };

  int32_t add(std::string_view name) {
    // A fused operator lists the names of all its parts.
    name = name.substr(0, name.find(';'));
    int32_t folder = 0;
    size_t end = 0;
    for (int depth = 0; depth < kDeepestPath && end < name.size(); ++depth) {
      end = std::min(name.find('/', end + 1), name.size());
      const auto [entry, isNew] = indices_.try_emplace(name.substr(0, end), folders_.size());
      if (isNew) folders_.push_back({entry->first, folder});
      folder = entry->second;
      ++folders_[folder].operators;
    }
    return folder;
  }

  /// Drops the folders that would say nothing: tiny ones, and those that hold most of the graph.
  void prune(int64_t operators) {
    for (Folder& folder : folders_) folder.parent = kept(folder.parent, operators);
  }
  int32_t kept(int32_t folder, int64_t operators) const {
    const int32_t count = folders_[folder].operators;
    return count >= kSmallestGroup && count * 10 <= operators * 7 ? folder
                                                                  : folders_[folder].parent;
  }

  /// The innermost that holds both. A folder is numbered after its parent.
  int32_t around(int32_t a, int32_t b) const {
    while (a != b) std::tie(a, b) = std::pair(std::min(a, b), folders_[std::max(a, b)].parent);
    return a;
  }

  const Folder& operator[](int32_t folder) const { return folders_[folder]; }
  size_t size() const { return folders_.size(); }

 private:
  std::vector<Folder> folders_{1};
  std::unordered_map<std::string_view, int32_t> indices_;
};

/// An operator whose result is a port has the port's name. Between two of a folder, it would split
/// that, and so joins it.
void adoptStrays(const ModelFacts& facts, int32_t graph, const std::vector<NodeId>& order,
                 const Folders& folders, std::vector<int32_t>& folderOf) {
  const Topology& topology = facts.topology(graph);
  std::vector<int32_t> byNode(facts.graph(graph).nodes.size());
  for (size_t place = 0; place < order.size(); ++place) byNode[order[place]] = folderOf[place];
  for (size_t place = 0; place < order.size(); ++place) {
    const Node& node = facts.node({graph, order[place]});
    const std::span<const NodeId> readers = topology.readers(node.output());
    if (folderOf[place] != 0 || readers.empty() || !topology.isOutput(node.output())) continue;
    for (const TensorId input : node.inputs) {
      const NodeId producer = topology.producer(input);
      if (producer != kNoNode)
        folderOf[place] =
            std::max(folderOf[place], folders.around(byNode[producer], byNode[readers[0]]));
    }
  }
}

/// Of the operators that are ready, always takes the first from the folder nearest to the last one.
std::vector<int32_t> keepFoldersTogether(const ModelFacts& facts, int32_t graph,
                                         const std::vector<NodeId>& order, const Folders& folders,
                                         const std::vector<int32_t>& folderOf) {
  const std::vector<Node>& nodes = facts.graph(graph).nodes;
  std::vector<int32_t> placeOf(nodes.size(), -1);
  for (int32_t place = 0; place < std::ssize(order); ++place) placeOf[order[place]] = place;
  const auto forReaders = [&](int32_t place, const auto& visit) {
    for (const TensorId output : nodes[order[place]].outputs) {
      if (facts.topology(graph).producer(output) != order[place]) continue;
      for (const NodeId reader : facts.topology(graph).readers(output)) {
        if (placeOf[reader] > place) visit(placeOf[reader]);
      }
    }
  };
  std::vector<std::priority_queue<int32_t, std::vector<int32_t>, std::greater<>>> ready(
      folders.size());
  const auto offer = [&](int32_t place) {
    for (int32_t folder = folderOf[place]; folder != 0; folder = folders[folder].parent)
      ready[folder].push(place);
    ready[0].push(place);
  };
  std::vector<int32_t> waitingFor(order.size());
  for (int32_t place = 0; place < std::ssize(order); ++place) {
    forReaders(place, [&](int32_t reader) { ++waitingFor[reader]; });
    if (waitingFor[place] == 0) offer(place);
  }

  std::vector<int32_t> places;
  std::vector<bool> isTaken(order.size());
  for (int32_t folder = 0; places.size() < order.size();) {
    if (ready[folder].empty()) {
      folder = folders[folder].parent;
      continue;
    }
    const int32_t place = ready[folder].top();
    ready[folder].pop();
    if (isTaken[place]) continue;
    isTaken[place] = true;
    places.push_back(place);
    folder = folderOf[place];
    forReaders(place, [&](int32_t reader) {
      if (--waitingFor[reader] == 0) offer(reader);
    });
  }
  return places;
}

/// A group for each run of operators in a folder.
std::vector<Group> runsOf(const Folders& folders, const std::vector<int32_t>& folderAt) {
  std::vector<Group> runs;
  std::vector<std::pair<int32_t, size_t>> open;
  std::vector<int32_t> path;
  for (int32_t place = 0; place < std::ssize(folderAt); ++place) {
    path.clear();
    for (int32_t folder = folderAt[place]; folder != 0; folder = folders[folder].parent)
      path.push_back(folder);
    std::ranges::reverse(path);
    size_t shared = 0;
    while (shared < std::min(open.size(), path.size()) && open[shared].first == path[shared])
      ++shared;
    open.resize(shared);
    for (const int32_t folder : std::span(path).subspan(shared)) {
      open.emplace_back(folder, runs.size());
      runs.push_back({.name = {}, .path = printable(folders[folder].path), .first = place});
    }
    for (const auto& [folder, run] : open) runs[run].end = place + 1;
  }
  return runs;
}

/// Drops small runs, merges a run with its only child, and names each within its parent.
std::vector<Group> tidy(std::vector<Group> runs) {
  std::vector<Group> groups;
  std::vector<size_t> open;
  for (size_t i = 0; i < runs.size(); ++i) {
    Group& run = runs[i];
    const bool isWrapper =
        i + 1 < runs.size() && runs[i + 1].first == run.first && runs[i + 1].end == run.end;
    if (run.size() < kSmallestGroup || isWrapper) continue;
    while (!open.empty() && groups[open.back()].end <= run.first) open.pop_back();
    run.name = open.empty() ? run.path : run.path.substr(groups[open.back()].path.size() + 1);
    open.push_back(groups.size());
    groups.push_back(std::move(run));
  }
  return groups;
}

}  // namespace

Grouping groupByName(const ModelFacts& facts, int32_t graph, const std::vector<NodeId>& order) {
  Folders folders;
  std::vector<int32_t> folderOf;
  for (const NodeId node : order)
    folderOf.push_back(folders.add(nodeName(facts.graph(graph), facts.node({graph, node}))));
  folders.prune(std::ssize(order));
  for (int32_t& folder : folderOf) folder = folders.kept(folder, std::ssize(order));
  adoptStrays(facts, graph, order, folders, folderOf);

  Grouping grouping;
  std::vector<int32_t> folderAt;
  for (const int32_t place : keepFoldersTogether(facts, graph, order, folders, folderOf)) {
    grouping.order.push_back(order[place]);
    folderAt.push_back(folderOf[place]);
  }
  grouping.groups = tidy(runsOf(folders, folderAt));
  return grouping;
}

}  // namespace cs

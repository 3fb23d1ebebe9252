#include "core/quantize/raising.h"

#include <algorithm>

#include "core/base/sort_unique.h"
#include "core/ops/registry.h"
#include "core/quantize/layer.h"

namespace cs {
namespace {

class Planner {
 public:
  Planner(const std::vector<RoundingSite>& sites, Noises rest, const std::vector<Work>& work,
          Work budget)
      : sites_(sites),
        work_(work),
        budget_(budget),
        sitesOf_(work.size()),
        isRaised_(work.size()),
        total_(std::move(rest)) {
    for (size_t i = 0; i < sites.size(); ++i) {
      addNoise(sites[i], 1, total_);
      std::vector<NodeId> all = sites[i].makers;
      std::vector<NodeId> light = all;
      for (const RoundingSite::Reader& reader : sites[i].readers) {
        all.push_back(reader.node);
        if (work[reader.node].macs == 0) light.push_back(reader.node);
        moves_.push_back({reader.node});
      }
      for (const NodeId id : all) sitesOf_[id].push_back(i);
      moves_.insert(moves_.end(), {all, light});
    }
    for (std::vector<NodeId>& move : moves_) sortUnique(move);
    sortUnique(moves_);
  }

  std::vector<std::vector<NodeId>> plan() {
    constexpr double kLeastGainDb = 0.01;
    std::vector<std::vector<NodeId>> chosen;
    for (;;) {
      std::pair<double, std::vector<NodeId>> best;
      for (std::vector<NodeId>& move : moves_) {
        std::erase_if(move, [&](NodeId id) { return isRaised_[id]; });
        const Work after = spentWith(move);
        if (move.empty() || !after.fitsIn(budget_)) continue;
        // Each operator also costs a border.
        const double cost = (after.macs - spent_.macs) / budget_.macs +
                            (after.elements - spent_.elements) / budget_.elements +
                            0.02 * static_cast<double>(move.size());
        const double gain = scoreOf(totalWith(move)) - scoreOf(total_);
        if (gain > kLeastGainDb && gain / cost > best.first) best = {gain / cost, move};
      }
      if (best.second.empty()) return chosen;
      total_ = totalWith(best.second);
      spent_ = spentWith(best.second);
      for (const NodeId id : best.second) isRaised_[id] = true;
      chosen.push_back(std::move(best.second));
    }
  }

 private:
  void addNoise(const RoundingSite& site, double sign, Noises& total) const {
    const bool isMadeRounded =
        !std::ranges::all_of(site.makers, [&](NodeId id) { return isRaised_[id]; });
    for (size_t part = 0; part < std::min(total.size(), site.noises.size()); ++part) {
      double read = 0;
      for (const RoundingSite::Reader& reader : site.readers)
        read += isRaised_[reader.node] ? 0 : reader.noises[part];
      total[part] += sign * (isMadeRounded ? site.noises[part] : read);
    }
  }

  Noises totalWith(const std::vector<NodeId>& move) {
    std::vector<size_t> touched;
    for (const NodeId id : move) std::ranges::copy(sitesOf_[id], std::back_inserter(touched));
    sortUnique(touched);
    Noises total = total_;
    for (const size_t i : touched) addNoise(sites_[i], -1, total);
    for (const NodeId id : move) isRaised_[id] = true;
    for (const size_t i : touched) addNoise(sites_[i], 1, total);
    for (const NodeId id : move) isRaised_[id] = false;
    for (double& noise : total) noise = std::max(noise, 0.0);
    return total;
  }

  Work spentWith(const std::vector<NodeId>& move) const {
    Work spent = spent_;
    for (const NodeId id : move)
      spent = {spent.macs + work_[id].macs, spent.elements + work_[id].elements};
    return spent;
  }

  const std::vector<RoundingSite>& sites_;
  const std::vector<Work>& work_;
  Work budget_;
  std::vector<std::vector<size_t>> sitesOf_;
  std::vector<std::vector<NodeId>> moves_;
  std::vector<bool> isRaised_;
  Noises total_;
  Work spent_;
};

}  // namespace

std::vector<Work> workOf(const ModelFacts& facts, int32_t index) {
  const Graph& graph = facts.graph(index);
  std::vector<Work> work(graph.nodes.size());
  Work total;
  for (NodeId id = 0; id < std::ssize(work); ++id) {
    work[id].macs = static_cast<double>(facts.cost({index, id}).macs);
    for (const TensorId result : graph.nodes[id].outputs) {
      if (isFloatActivation(graph, result))
        work[id].elements += static_cast<double>(facts.types(index).type(result).count());
    }
    total = {total.macs + work[id].macs, total.elements + work[id].elements};
  }
  for (Work& each : work)
    each = {each.macs / std::max(total.macs, 1.0), each.elements / std::max(total.elements, 1.0)};
  return work;
}

std::vector<std::vector<NodeId>> planRaising(const std::vector<RoundingSite>& sites,
                                             const Noises& rest, const std::vector<Work>& work,
                                             Work budget) {
  return Planner(sites, rest, work, budget).plan();
}

std::vector<NodeId> outputJoins(const Graph& graph) {
  const Topology topology(graph);
  std::vector<NodeId> all;
  for (TensorId id : graph.outputs) {
    std::vector<NodeId> path;
    for (; topology.producer(id) != kNoNode; id = graph.nodes[path.back()].inputs[0]) {
      const Node& node = graph.nodes[path.emplace_back(topology.producer(id))];
      if (node.code == Op::Concatenation) all.insert(all.end(), path.begin(), path.end());
      if (!operatorOf(node).has(Trait::Adapts)) break;
    }
  }
  return all;
}

std::vector<NodeId> inputNormalizers(const Graph& graph) {
  const Topology topology(graph);
  std::vector<NodeId> all;
  for (TensorId id : graph.inputs) {
    for (; topology.readers(id).size() == 1; id = graph.nodes[all.back()].output()) {
      const Node& node = graph.nodes[topology.readers(id)[0]];
      if (!operatorOf(node).has(Trait::Elementwise) ||
          std::ranges::none_of(node.inputs,
                               [&](TensorId each) { return isFloatConstant(graph, each); }))
        break;
      all.push_back(topology.readers(id)[0]);
    }
  }
  return all;
}

}  // namespace cs

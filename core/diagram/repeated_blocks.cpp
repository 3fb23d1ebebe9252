#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/base/error.h"
#include "core/diagram/grouping.h"

namespace cs {
namespace {

constexpr int32_t kShortestBlock = 6;
constexpr size_t kMostPeriods = 24;

using Codes = std::vector<int32_t>;

/// The most common distances between equal sequences of a few lengths.
std::vector<int32_t> likelyPeriods(const Codes& codes) {
  std::map<int32_t, int64_t> votes;
  for (const size_t length : {4, 12, 32}) {
    std::unordered_map<std::string_view, int32_t> lastSeen;
    for (int32_t at = 0; at + length <= codes.size(); ++at) {
      const auto [seen, isNew] =
          lastSeen.try_emplace(asText(&codes[at], static_cast<int64_t>(length)), at);
      if (at - seen->second >= kShortestBlock) ++votes[at - seen->second];
      seen->second = at;
    }
  }
  std::vector<int32_t> periods;
  for (const auto& [period, count] : votes) periods.push_back(period);
  std::ranges::stable_sort(periods, std::greater(), [&](int32_t period) { return votes[period]; });
  periods.resize(std::min(periods.size(), kMostPeriods));
  return periods;
}

/// A stretch in which the codes repeat at least twice.
struct Repeat {
  int32_t first;
  int32_t end;
  int32_t period;
};

/// Longest first.
std::vector<Repeat> repeatsIn(const Codes& codes) {
  std::vector<Repeat> repeats;
  const auto size = static_cast<int32_t>(codes.size());
  for (const int32_t period : likelyPeriods(codes)) {
    for (int32_t first = 0, at = 0; at + period <= size; ++at) {
      if (at + period < size && codes[at] == codes[at + period]) continue;
      if (at - first >= period) repeats.push_back({first, at + period, period});
      first = at + 1;
    }
  }
  std::ranges::stable_sort(repeats, {},
                           [](const Repeat& r) { return std::pair(r.first - r.end, r.period); });
  return repeats;
}

/// By place: how many tensors are computed before it and read from it on.
std::vector<int32_t> crossingsOf(const ModelFacts& facts, int32_t graph,
                                 const std::vector<NodeId>& order) {
  std::vector<int32_t> placeOf(facts.graph(graph).nodes.size(), -1);
  for (int32_t place = 0; place < std::ssize(order); ++place) placeOf[order[place]] = place;
  std::vector<int32_t> crossings(order.size() + 1);
  for (int32_t place = 0; place < std::ssize(order); ++place) {
    for (const TensorId output : facts.node({graph, order[place]}).outputs) {
      int32_t last = place;
      for (const NodeId reader : facts.topology(graph).readers(output))
        last = std::max(last, placeOf[reader]);
      ++crossings[place + 1];
      --crossings[last + 1];
    }
  }
  std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
  return crossings;
}

class BlockFinder {
 public:
  BlockFinder(Codes codes, std::vector<int32_t> crossings)
      : codes_(std::move(codes)), crossings_(std::move(crossings)), isTaken_(codes_.size()) {}

  std::vector<Group> run() && {
    for (Repeat repeat : repeatsIn(codes_)) {
      while (repeat.first < repeat.end && isTaken_[repeat.first]) ++repeat.first;
      repeat.end = static_cast<int32_t>(
          std::find(isTaken_.begin() + repeat.first, isTaken_.begin() + repeat.end, true) -
          isTaken_.begin());
      if (repeat.end - repeat.first >= 2 * repeat.period) addBlocks(repeat);
    }
    std::ranges::sort(blocks_, {}, &Group::first);
    for (size_t i = 0; i < blocks_.size(); ++i)
      blocks_[i].name = blocks_[i].path = fmt::format("block {}", i);
    return std::move(blocks_);
  }

 private:
  /// Blocks start where the fewest tensors cross, and of those places at the one that leaves the
  /// fewest operators out.
  void addBlocks(const Repeat& repeat) {
    constexpr int kMostTried = 8;
    const std::span crossings(&crossings_[repeat.first + repeat.period], repeat.period);
    const int32_t fewest = std::ranges::min(crossings);
    std::vector<int32_t> best;
    for (int32_t phase = 0, tried = 0; phase < repeat.period && tried < kMostTried; ++phase) {
      if (crossings[phase] != fewest) continue;
      ++tried;
      std::vector<int32_t> borders = bordersFrom(repeat.first + phase, repeat);
      if (best.empty() || borders.back() - borders.front() > best.back() - best.front())
        best = std::move(borders);
    }
    if (best.size() < 3) return;
    for (size_t i = 0; i + 1 < best.size(); ++i)
      blocks_.push_back({.name = {}, .path = {}, .first = best[i], .end = best[i + 1]});
    std::fill(isTaken_.begin() + best.front(), isTaken_.begin() + best.back(), true);
  }

  std::vector<int32_t> bordersFrom(int32_t start, const Repeat& repeat) const {
    const std::span block(&codes_[start], repeat.period);
    std::vector<int32_t> borders{lookalikeFrom(start, -1, block)};
    for (int32_t border = start; border <= repeat.end; border += repeat.period)
      borders.push_back(border);
    borders.push_back(lookalikeFrom(borders.back(), 1, block));
    borders.erase(std::unique(borders.begin(), borders.end()), borders.end());
    return borders;
  }

  /// The first and last layer often have a few operators more or fewer than the rest. Returns the
  /// far end of such a one, or else `edge`.
  int32_t lookalikeFrom(int32_t edge, int direction, std::span<const int32_t> block) const {
    std::unordered_map<int32_t, int32_t> missing;
    for (const int32_t code : block) ++missing[code];
    const auto size = static_cast<double>(block.size());
    double shared = 0;
    double bestLikeness = 0.8;
    int32_t best = edge;
    for (int32_t length = 1; length < 1.4 * size; ++length) {
      const int32_t other = edge + direction * length;
      const int32_t added = direction < 0 ? other : other - 1;
      if (added < 0 || added >= std::ssize(codes_) || isTaken_[added]) break;
      if (missing[codes_[added]]-- > 0) ++shared;
      const double likeness = shared / (size + length - shared);
      if (likeness > bestLikeness && crossings_[other] <= crossings_[edge]) {
        bestLikeness = likeness;
        best = other;
      }
    }
    return best;
  }

  Codes codes_;
  std::vector<int32_t> crossings_;
  std::vector<bool> isTaken_;
  std::vector<Group> blocks_;
};

}  // namespace

Grouping groupByRepetition(const ModelFacts& facts, int32_t graph,
                           const std::vector<NodeId>& order) {
  Codes codes;
  for (const NodeId node : order)
    codes.push_back(static_cast<int32_t>(facts.node({graph, node}).code));
  return {order, BlockFinder(std::move(codes), crossingsOf(facts, graph, order)).run()};
}

}  // namespace cs

#pragma once

#include <numeric>
#include <vector>

namespace cs {

/// Numbers from 0, each in a set of its own at first.
class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  /// The least member of its set.
  size_t rootOf(size_t member) const {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void unite(size_t a, size_t b) {
    const size_t first = rootOf(a);
    const size_t second = rootOf(b);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  mutable std::vector<size_t> parents_;
};

}  // namespace cs

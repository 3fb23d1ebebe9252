#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cs {

/// Finds the blocks of a memory plan that are live together with another. Most lifetimes are short.
/// A block has `first`, `last`, `offset` and `bytes`, and must stay where it is.
template <class Block>
class Lifetimes {
 public:
  /// Of all steps.
  Lifetimes(int32_t first, int32_t last) : first_(first), shortByStart_(last - first + 1) {}

  void add(const Block& block) {
    (block.last - block.first < kShort ? shortByStart_[block.first - first_] : long_)
        .push_back(&block);
  }

  /// By offset.
  std::vector<const Block*> meeting(const Block& block) const {
    std::vector<const Block*> found;
    const auto collect = [&](const std::vector<const Block*>& others) {
      for (const Block* other : others) {
        if (other->first <= block.last && block.first <= other->last) found.push_back(other);
      }
    };
    collect(long_);
    for (int32_t step = std::max(block.first - kShort, first_); step <= block.last; ++step)
      collect(shortByStart_[step - first_]);
    std::ranges::sort(found, {}, &Block::offset);
    return found;
  }

  /// Aligned to 16 bytes.
  int64_t lowestGapFor(const Block& block) const {
    int64_t offset = 0;
    for (const Block* other : meeting(block)) {
      if (offset + block.bytes <= other->offset) break;
      offset = std::max(offset, (other->offset + other->bytes + 15) / 16 * 16);
    }
    return offset;
  }

 private:
  static constexpr int32_t kShort = 32;

  int32_t first_;
  std::vector<std::vector<const Block*>> shortByStart_;
  std::vector<const Block*> long_;
};

}  // namespace cs

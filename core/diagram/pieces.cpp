#include "core/diagram/pieces.h"

#include <numeric>

namespace cs {
namespace {

template <class Item>
Buckets bucketsBy(size_t keyCount, std::span<const Item> items, int32_t Item::* key) {
  std::vector<int32_t> keys;
  keys.reserve(items.size());
  for (const Item& item : items) keys.push_back(item.*key);
  return {keyCount, keys};
}

/// The boxes that follow from where the longest path starts.
std::vector<bool> anchoredBoxes(std::span<const LayoutBox> boxes, std::span<const Link> links,
                                const Buckets& outgoing) {
  std::vector<int32_t> lengths(boxes.size());
  for (size_t box = boxes.size(); box-- > 0;) {
    for (const int32_t link : outgoing[box])
      lengths[box] = std::max(lengths[box], lengths[links[link].to] + 1);
  }
  std::vector<bool> isAnchored(boxes.size());
  isAnchored[std::ranges::max_element(lengths) - lengths.begin()] = true;
  for (size_t box = 0; box < boxes.size(); ++box) {
    if (!isAnchored[box]) continue;
    for (const int32_t link : outgoing[box]) isAnchored[links[link].to] = true;
  }
  return isAnchored;
}

std::vector<int32_t> rowsOf(std::span<const LayoutBox> boxes, std::span<const Link> links) {
  const Buckets outgoing = bucketsBy(boxes.size(), links, &Link::from);
  const bool hasFirstRow = std::ranges::count(boxes, LayoutBox::Row::First, &LayoutBox::row) > 0;
  std::vector<int32_t> rows(boxes.size());
  int32_t lastRow = 0;
  for (size_t box = 0; box < boxes.size(); ++box) {
    if (hasFirstRow && boxes[box].row != LayoutBox::Row::First) rows[box] = std::max(rows[box], 1);
    if (boxes[box].row != LayoutBox::Row::Last) lastRow = std::max(lastRow, rows[box] + 1);
    for (const int32_t link : outgoing[box])
      rows[links[link].to] = std::max(rows[links[link].to], rows[box] + 1);
  }
  const std::vector<bool> isAnchored = anchoredBoxes(boxes, links, outgoing);
  for (size_t box = boxes.size(); box-- > 0;) {
    if (boxes[box].row == LayoutBox::Row::Last) rows[box] = lastRow;
    if (isAnchored[box] || outgoing[box].empty() || boxes[box].row != LayoutBox::Row::Any) continue;
    rows[box] = INT32_MAX;
    for (const int32_t link : outgoing[box])
      rows[box] = std::min(rows[box], rows[links[link].to] - 1);
  }
  return rows;
}

}  // namespace

Buckets::Buckets(size_t keyCount, const std::vector<int32_t>& keys)
    : starts_(keyCount + 2), items_(keys.size()) {
  for (const int32_t key : keys) ++starts_[key + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (int32_t item = 0; item < std::ssize(keys); ++item) items_[starts_[keys[item] + 1]++] = item;
}

Pieces::Pieces(std::span<const LayoutBox> boxes, std::span<const Link> links) {
  const std::vector<int32_t> rows = rowsOf(boxes, links);
  for (size_t box = 0; box < boxes.size(); ++box) {
    pieces.push_back({rows[box], rows[box], boxes[box]});
    rowCount = std::max(rowCount, rows[box] + 1);
  }
  for (int32_t first = 0, end = 0; first < std::ssize(links); first = end) {
    const int32_t source = links[first].from;
    int32_t farthest = 0;
    for (end = first; end < std::ssize(links) && links[end].net == links[first].net; ++end)
      farthest = std::max(farthest, rows[links[end].to]);
    const auto lane = static_cast<int32_t>(pieces.size());
    if (farthest > rows[source] + 1) {
      pieces.push_back({rows[source] + 1, farthest - 1, {.weight = 0}, first});
      joints.push_back({source, lane, first, links[first].fromPin, 0});
    }
    for (int32_t index = first; index < end; ++index) {
      const Link& link = links[index];
      const bool isNext = rows[link.to] == rows[source] + 1;
      joints.push_back(
          {isNext ? source : lane, link.to, index, isNext ? link.fromPin : 0, link.toPin});
    }
  }
  jointsFrom = bucketsBy<Joint>(pieces.size(), joints, &Joint::from);
  jointsTo = bucketsBy<Joint>(pieces.size(), joints, &Joint::to);
}

}  // namespace cs

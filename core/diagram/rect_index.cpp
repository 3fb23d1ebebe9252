#include "core/diagram/rect_index.h"

#include <numeric>

namespace cs {

RectIndex::RectIndex(const std::vector<Rect>& rects, bool isHorizontal)
    : isHorizontal_(isHorizontal), order_(rects.size()) {
  if (rects.empty()) return;
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](int32_t index) {
    const Rect& rect = rects[index];
    return isHorizontal ? std::pair(rect.x, rect.y) : std::pair(rect.y, rect.x);
  });
  levels_.emplace_back().reserve(rects.size());
  for (const int32_t index : order_) levels_[0].push_back(rects[index]);
  while (levels_.back().size() > 1) {
    std::vector<Rect> boxes;
    for (size_t i = 0; const Rect& rect : levels_.back()) {
      if (i++ % kFanOut == 0) boxes.push_back(rect);
      boxes.back() = boxes.back().united(rect);
    }
    levels_.push_back(std::move(boxes));
  }
}

void RectIndex::forEachIn(const Rect& region, FunctionRef<void(int32_t)> visit) const {
  forEachBand(region, 0, [&](const Rect&, int32_t index) { visit(index); });
}

void RectIndex::forEachBand(const Rect& region, double grain,
                            FunctionRef<void(const Rect&, int32_t)> visit) const {
  if (levels_.empty()) return;
  std::vector<std::pair<size_t, size_t>> stack{{levels_.size() - 1, 0}};
  while (!stack.empty()) {
    auto [level, index] = stack.back();
    stack.pop_back();
    const Rect& box = levels_[level][index];
    if (!box.meets(region)) continue;
    if (level == 0 || (isHorizontal_ ? box.width : box.height) < grain) {
      for (; level > 0; --level) index *= kFanOut;
      visit(box, order_[index]);
      continue;
    }
    for (size_t child = std::min((index + 1) * kFanOut, levels_[level - 1].size());
         child-- > index * kFanOut;)
      stack.emplace_back(level - 1, child);
  }
}

}  // namespace cs

#pragma once

#include <cstdint>
#include <vector>

#include "core/base/function_ref.h"
#include "core/diagram/geometry.h"

namespace cs {

/// Finds the rectangles in a region, at a cost that follows what is found: a tree of bounding
/// boxes over the rectangles in the order of their start.
class RectIndex {
 public:
  RectIndex() = default;
  RectIndex(const std::vector<Rect>& rects, bool isHorizontal);

  void forEachIn(const Rect& region, FunctionRef<void(int32_t index)> visit) const;
  /// Rectangles that together are shorter than `grain` along the flow come as one band, with the
  /// index of the first.
  void forEachBand(const Rect& region, double grain,
                   FunctionRef<void(const Rect& band, int32_t index)> visit) const;

 private:
  static constexpr size_t kFanOut = 4;

  bool isHorizontal_ = false;
  std::vector<int32_t> order_;
  /// The rectangles in that order, then the boxes around each few of the level before.
  std::vector<std::vector<Rect>> levels_;
};

}  // namespace cs

#pragma once

#include "core/diagram/layout.h"

// Steps 1 and 2 of layout.h, and what the later steps share.

namespace cs {

/// For each key, the indices of the items that have it, ascending.
class Buckets {
 public:
  Buckets() = default;
  Buckets(size_t keyCount, const std::vector<int32_t>& keys);

  std::span<const int32_t> operator[](size_t key) const {
    return {items_.begin() + starts_[key], items_.begin() + starts_[key + 1]};
  }

 private:
  std::vector<int32_t> starts_;
  std::vector<int32_t> items_;
};

/// A box or a lane.
struct Piece {
  int32_t firstRow;
  int32_t lastRow;
  LayoutBox box;
  /// For a lane, the first link of its net; -1 for a box.
  int32_t link = -1;

  bool isLane() const { return link >= 0; }
};

/// Crosses the one gap above `to`.
struct Joint {
  int32_t from;
  int32_t to;
  int32_t link;
  std::optional<double> fromPin;
  std::optional<double> toPin;
};

struct Pieces {
  Pieces(std::span<const LayoutBox> boxes, std::span<const Link> links);

  /// The boxes, then the lanes.
  std::vector<Piece> pieces;
  /// Those of a net are consecutive.
  std::vector<Joint> joints;
  Buckets jointsFrom;
  Buckets jointsTo;
  int32_t rowCount = 0;
};

}  // namespace cs

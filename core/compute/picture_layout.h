#pragma once

#include "core/compute/tensor_view.h"

namespace cs {

enum class PictureMode : uint8_t { Channel, Mosaic, Rgb };

/// Which elements make the picture. Two open axes make a plane, height and width if both are open,
/// and any others repeat it as a mosaic. A single one wraps like text.
struct Arrangement {
  Slice slice{};
  /// The view's colour axis gives red, green and blue, from its index in the slice on.
  bool isRgb = false;
  /// The proportions, width to height, that a mosaic should come near.
  double aspect = 2;

  /// RGB for what looks like an image, else a mosaic of the first batch.
  static Arrangement suggestedFor(const TensorView& view);
  /// Keeps the indices that the mode leaves room for.
  Arrangement in(PictureMode mode, const TensorView& view) const;
  PictureMode modeIn(const TensorView& view) const;

  bool operator==(const Arrangement&) const = default;
};

/// Where an arrangement puts each element, in cells. The view must outlive it.
class PictureLayout {
 public:
  struct Cell {
    int64_t x;
    int64_t y;
  };
  /// A place along one side of the picture.
  struct Part {
    /// -1 outside the picture, and between tiles.
    int64_t tile = -1;
    int64_t offset = 0;
    bool operator==(const Part&) const = default;
  };

  PictureLayout(const TensorView& view, const Arrangement& arrangement);

  int64_t width() const { return across_.extent(); }
  int64_t height() const { return down_.extent(); }
  /// From red to green and from green to blue; 0 unless in RGB.
  int64_t colourStride() const { return colourStride_; }

  /// -1 where there is no element. In RGB, the red one.
  int64_t positionAt(Cell cell) const { return positionAt(column(cell.x), row(cell.y)); }
  /// The same in two steps, for loops.
  Part column(int64_t x) const { return across_.partAt(x); }
  Part row(int64_t y) const { return down_.partAt(y); }
  int64_t positionAt(Part column, Part row) const;

  /// Nothing for an element that is not in the picture.
  std::optional<Cell> cellOf(int64_t position) const;

 private:
  struct Side {
    int64_t size = 1;
    int64_t stride = 1;
    int64_t tiles = 1;
    int64_t gap = 0;

    int64_t extent() const { return tiles * (size + gap) - gap; }
    Part partAt(int64_t cell) const;
    int64_t cellOf(int64_t tile, int64_t position) const;
  };

  void placeTiles(double aspect);

  const TensorView& view_;
  Slice slice_;
  int64_t colourAxis_ = -1;
  int64_t colourStride_ = 0;
  int64_t first_ = 0;
  Ints tileAxes_;
  int64_t tileCount_ = 1;
  Side across_;
  Side down_;
};

}  // namespace cs

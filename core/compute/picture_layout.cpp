#include "core/compute/picture_layout.h"

#include <algorithm>

namespace cs {
namespace {

/// The two of `axes` that make the plane, rows first; none if there are fewer.
Ints planeAmong(const Ints& axes, const TensorView& view) {
  if (axes.size() < 2) return {};
  Ints spatial{view.axisWith(AxisRole::Height), view.axisWith(AxisRole::Width)};
  const auto isOpen = [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; };
  if (axes.size() > 2 && std::ranges::all_of(spatial, isOpen)) return spatial;
  return {axes.end() - 2, axes.end()};
}

}  // namespace

Arrangement Arrangement::suggestedFor(const TensorView& view) {
  const Arrangement mosaic = Arrangement{Slice(view.rank(), 0)}.in(PictureMode::Mosaic, view);
  const int64_t colours = view.colourAxis();
  const bool isImage =
      colours >= 0 && view.shape()[colours] == 3 && view.openAxes(mosaic.slice).size() > 2;
  return isImage ? mosaic.in(PictureMode::Rgb, view) : mosaic;
}

Arrangement Arrangement::in(PictureMode mode, const TensorView& view) const {
  Ints open = view.openAxes(Slice(view.rank(), kWholeAxis));
  if (open.size() > 2) std::erase(open, view.axisWith(AxisRole::Batch));
  if (!view.layout() && open.size() > 3) open.erase(open.begin(), open.end() - 3);
  if (mode == PictureMode::Channel && open.size() > 2) open = planeAmong(open, view);

  Arrangement result{slice, mode == PictureMode::Rgb && view.colourAxis() >= 0, aspect};
  for (int64_t& index : result.slice) index = std::max<int64_t>(index, 0);
  for (const int64_t axis : open) result.slice[axis] = kWholeAxis;
  return result;
}

PictureMode Arrangement::modeIn(const TensorView& view) const {
  if (isRgb) return PictureMode::Rgb;
  return view.openAxes(slice).size() > 2 ? PictureMode::Mosaic : PictureMode::Channel;
}

PictureLayout::PictureLayout(const TensorView& view, const Arrangement& arrangement)
    : view_(view), slice_(arrangement.slice) {
  if (arrangement.isRgb && view.colourAxis() >= 0) {
    colourAxis_ = view.colourAxis();
    colourStride_ = view.strides()[colourAxis_];
    slice_[colourAxis_] =
        std::clamp<int64_t>(slice_[colourAxis_], 0, view.shape()[colourAxis_] - 3);
  }
  first_ = view.positionOf(slice_);
  tileAxes_ = view.openAxes(slice_);
  if (const Ints plane = planeAmong(tileAxes_, view); !plane.empty()) {
    down_ = {view.shape()[plane[0]], view.strides()[plane[0]]};
    across_ = {view.shape()[plane[1]], view.strides()[plane[1]]};
    down_.gap = across_.gap = std::max<int64_t>(1, std::min(down_.size, across_.size) / 16);
    for (const int64_t axis : plane) std::erase(tileAxes_, axis);
  }
  tileCount_ = view.countAlong(tileAxes_);
  placeTiles(arrangement.aspect);
}

void PictureLayout::placeTiles(double aspect) {
  // With several axes, a row holds whole runs of the last, so that columns mean something.
  // A short vector, such as a few scores, is no picture and stays one row.
  constexpr int64_t kShortVector = 16;
  const bool isShortVector = across_.size * down_.size == 1 && tileCount_ <= kShortVector;
  const int64_t run = isShortVector          ? tileCount_
                      : tileAxes_.size() > 1 ? view_.shape()[tileAxes_.back()]
                                             : 1;
  const int64_t runs = tileCount_ / run;
  const auto runWidth = static_cast<double>(run * (across_.size + across_.gap));
  const auto rowHeight = static_cast<double>(down_.size + down_.gap);
  const auto idealRows =
      static_cast<int64_t>(std::sqrt(static_cast<double>(runs) * runWidth / rowHeight / aspect));
  double smallest = INFINITY;
  for (int64_t rows = std::clamp<int64_t>(idealRows, 1, runs);
       rows <= std::min(runs, idealRows + 1); ++rows) {
    const int64_t perRow = (runs + rows - 1) / rows;
    const double size = std::max(static_cast<double>(perRow) * runWidth / aspect,
                                 static_cast<double>(rows) * rowHeight);
    if (size >= smallest) continue;
    smallest = size;
    across_.tiles = perRow * run;
  }
  down_.tiles = (tileCount_ + across_.tiles - 1) / across_.tiles;
}

PictureLayout::Part PictureLayout::Side::partAt(int64_t cell) const {
  const int64_t inTile = cell % (size + gap);
  if (cell < 0 || cell >= extent() || inTile >= size) return {};
  return {cell / (size + gap), inTile * stride};
}

int64_t PictureLayout::Side::cellOf(int64_t tile, int64_t position) const {
  return tile * (size + gap) + position / stride % size;
}

int64_t PictureLayout::positionAt(Part column, Part row) const {
  const int64_t tile = row.tile * across_.tiles + column.tile;
  if (column.tile < 0 || row.tile < 0 || tile >= tileCount_) return -1;
  return first_ + view_.offsetAlong(tileAxes_, tile) + row.offset + column.offset;
}

std::optional<PictureLayout::Cell> PictureLayout::cellOf(int64_t position) const {
  if (colourAxis_ >= 0) {
    const int64_t colour = view_.indexOf(position)[colourAxis_] - slice_[colourAxis_];
    if (colour < 0 || colour > 2) return std::nullopt;
    position -= colour * colourStride_;
  }
  if (!view_.contains(slice_, position)) return std::nullopt;
  const int64_t tile = view_.numberAlong(tileAxes_, position);
  return Cell{across_.cellOf(tile % across_.tiles, position),
              down_.cellOf(tile / across_.tiles, position)};
}

}  // namespace cs

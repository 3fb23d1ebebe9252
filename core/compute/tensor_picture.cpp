#include "core/compute/tensor_picture.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/cancel.h"

namespace cs {
namespace {

using Rgb = std::array<double, 3>;

/// Lightness rises evenly from indigo through teal to pale yellow.
constexpr Rgb kRamp[] = {
    {24, 18, 62}, {46, 72, 138}, {34, 134, 148}, {92, 190, 118}, {248, 238, 120}};

Pixel pack(const Rgb& colour) {
  Pixel pixel = 0xFF;
  for (const double part : colour) pixel = pixel << 8 | static_cast<Pixel>(std::lrint(part));
  return pixel;
}

class Shader {
 public:
  Shader(const Value& value, const Shading& shading, int64_t colourStride)
      : reader_(value), shading_(shading), colourStride_(colourStride) {
    for (int level = 0; level < 256; ++level)
      ramp_[level] = rampColour(level / 255.0, shading.isGrey);
  }

  Pixel operator()(int64_t position) const {
    Pixel rgb = 0xFF;
    for (int64_t colour = 0; colour < (colourStride_ == 0 ? 1 : 3); ++colour) {
      const int64_t at = position + colour * colourStride_;
      const double real = reader_.at(at);
      const bool mayBeMarked = shading_.marksClipped || !std::isfinite(real);
      if (const Pixel mark = mayBeMarked ? markOf(reader_, at, shading_) : 0) return mark;
      rgb = rgb << 8 | levelOf(real);
    }
    return colourStride_ == 0 ? ramp_[rgb & 0xFF] : rgb;
  }

 private:
  Pixel levelOf(double real) const {
    // Halved, since the difference of two doubles can overflow.
    const double share = (real / 2 - shading_.low / 2) / (shading_.high / 2 - shading_.low / 2);
    return share > 0 ? static_cast<Pixel>(std::min(share * 256, 255.0)) : 0;
  }

  RealReader reader_;
  Shading shading_;
  int64_t colourStride_;
  std::array<Pixel, 256> ramp_{};
};

void drawSpots(const PictureLayout& layout, const TensorDisplay& display, const Shader& shade,
               int64_t width, std::span<Pixel> pixels) {
  const Viewport& viewport = display.viewport;
  const int64_t height = std::ssize(pixels) / width;
  const auto pixelOf = [&](int64_t cell, double start) {
    return static_cast<int64_t>(
        std::floor((static_cast<double>(cell) + 0.5 - start) * viewport.zoom));
  };
  for (const int64_t position : display.spots) {
    const std::optional<PictureLayout::Cell> cell = layout.cellOf(position);
    if (!cell) continue;
    const Pixel colour = shade(layout.positionAt(*cell));
    const int64_t x = pixelOf(cell->x, viewport.left);
    const int64_t y = pixelOf(cell->y, viewport.top);
    for (int64_t row = std::max<int64_t>(y - 1, 0); row < std::min(y + 2, height); ++row) {
      for (int64_t at = std::max<int64_t>(x - 1, 0); at < std::min(x + 2, width); ++at)
        pixels[row * width + at] = colour;
    }
  }
}

}  // namespace

Viewport Viewport::fitting(const PictureLayout& layout, double width, double height) {
  constexpr double kThinnest = 16;
  const auto across = static_cast<double>(layout.width());
  const auto down = static_cast<double>(layout.height());
  const double zoom =
      std::max(std::min(width / across, height / down),
               std::min(kThinnest, std::min(width, height)) / std::min(across, down));
  return {zoom, std::min(0.0, (across - width / zoom) / 2),
          std::min(0.0, (down - height / zoom) / 2)};
}

PictureLayout::Cell Viewport::cellAt(double x, double y) const {
  return {static_cast<int64_t>(std::floor(left + x / zoom)),
          static_cast<int64_t>(std::floor(top + y / zoom))};
}

Pixel markOf(const RealReader& reader, int64_t position, const Shading& shading) {
  const double real = reader.at(position);
  if (!std::isfinite(real)) return std::isnan(real) ? marks::kNan : marks::kInfinity;
  if (!shading.marksClipped) return 0;
  const int side = real < shading.low    ? -1
                   : real > shading.high ? 1
                                         : reader.saturationAt(position);
  return side == 0 ? 0 : side < 0 ? marks::kClippedLow : marks::kClippedHigh;
}

Pixel rampColour(double share, bool isGrey) {
  if (isGrey) return pack({share * 255, share * 255, share * 255});
  const double along = share * (std::size(kRamp) - 1);
  const size_t stop = std::min(static_cast<size_t>(along), std::size(kRamp) - 2);
  Rgb colour;
  for (size_t i = 0; i < colour.size(); ++i)
    colour[i] = std::lerp(kRamp[stop][i], kRamp[stop + 1][i], along - static_cast<double>(stop));
  return pack(colour);
}

void drawPicture(const TensorView& view, const TensorDisplay& display, int64_t width,
                 std::span<Pixel> pixels, const std::stop_token& stop) {
  std::ranges::fill(pixels, 0);
  if (pixels.empty() || view.value().count() == 0) return;
  const PictureLayout layout(view, display.arrangement);
  const Shader shade(view.value(), display.shading, layout.colourStride());
  const auto cellAt = [&](int64_t x, int64_t y) {
    return display.viewport.cellAt(static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5);
  };
  std::vector<PictureLayout::Part> columns;
  for (int64_t x = 0; x < width; ++x) columns.push_back(layout.column(cellAt(x, 0).x));

  PictureLayout::Part above;
  for (int64_t y = 0; y < std::ssize(pixels) / width; ++y) {
    throwIfCancelled(stop);
    const PictureLayout::Part row = layout.row(cellAt(0, y).y);
    Pixel* line = &pixels[y * width];
    if (std::exchange(above, row) == row) {
      if (y > 0) std::copy_n(line - width, width, line);
      continue;
    }
    PictureLayout::Part left;
    int64_t rowStart = -1;
    for (int64_t x = 0; x < width; ++x) {
      const PictureLayout::Part column = columns[x];
      if (column.tile != left.tile) rowStart = layout.positionAt({column.tile, 0}, row);
      if (rowStart >= 0) line[x] = column == left ? line[x - 1] : shade(rowStart + column.offset);
      left = column;
    }
  }
  if (display.viewport.zoom < 3) drawSpots(layout, display, shade, width, pixels);
}

}  // namespace cs

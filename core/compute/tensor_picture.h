#pragma once

#include "core/compute/picture_layout.h"
#include "core/compute/real_reader.h"

namespace cs {

/// 0xAARRGGBB. Where there is no element, a picture is transparent.
using Pixel = uint32_t;

/// Colours that no ramp holds.
namespace marks {
constexpr Pixel kNan = 0xFFFF2BD6;
constexpr Pixel kInfinity = 0xFFF0262B;
constexpr Pixel kClippedHigh = 0xFFFF8A1F;
constexpr Pixel kClippedLow = 0xFF4DD8FF;
}  // namespace marks

/// How numbers become colours.
struct Shading {
  double low = 0;
  double high = 1;
  bool isGrey = false;
  /// Marks what lies outside `low` and `high`, or at an end of a quantized range.
  bool marksClipped = false;

  bool operator==(const Shading&) const = default;
};

/// Which part of the picture is seen.
struct Viewport {
  /// Pixels to a cell.
  double zoom = 1;
  /// The top left corner, in cells.
  double left = 0;
  double top = 0;

  /// All of the picture, centred; of a picture that would be a hairline, its start.
  static Viewport fitting(const PictureLayout& layout, double width, double height);
  PictureLayout::Cell cellAt(double x, double y) const;

  bool operator==(const Viewport&) const = default;
};

/// All that decides how a tensor looks.
struct TensorDisplay {
  Arrangement arrangement{};
  Shading shading{};
  Viewport viewport{};
  /// Positions that stay visible where a pixel covers many cells: those of NaNs and infinities.
  Ints spots{};

  bool operator==(const TensorDisplay&) const = default;
};

/// The element's mark; 0 if it has none.
Pixel markOf(const RealReader& reader, int64_t position, const Shading& shading);

/// `share` runs from 0 to 1.
Pixel rampColour(double share, bool isGrey);

/// Fills rows of `width` pixels from a numeric view. It reads one element for each, at most, so
/// its cost does not depend on the tensor's size.
void drawPicture(const TensorView& view, const TensorDisplay& display, int64_t width,
                 std::span<Pixel> pixels, const std::stop_token& stop = {});

}  // namespace cs

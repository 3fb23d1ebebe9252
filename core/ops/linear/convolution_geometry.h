#pragma once

#include "core/ops/kit/window.h"
#include "core/ops/linear/linear.h"

// What plain and transposed convolutions share.

namespace cs {

/// Which axis of a filter means what.
struct FilterAxes {
  int64_t outputAxis;
  int64_t inputAxis;
  int64_t firstSpatialAxis;
};
constexpr FilterAxes kOhwi{0, 3, 1};
constexpr FilterAxes kDhwio{4, 3, 0};
constexpr FilterAxes kDhwoi{3, 4, 0};

Window window3D(const Shape& volume, const Shape& filter, const Conv3DOptions& options);

/// The taps at these offsets and indices.
std::vector<Tap> tapsAt(const Ints& offsets, const Ints& indices);

/// Pads the input's spatial axes to `spatial`, and repeats each channel `repeats` times. Nothing if
/// that changes nothing.
std::optional<Staging> stagingFor(const Shape& input, const Ints& before, const Shape& spatial,
                                  int64_t repeats = 1);

}  // namespace cs

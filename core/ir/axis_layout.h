#pragma once

#include <optional>
#include <string_view>

#include "core/ir/shape.h"

// The one vocabulary for what a tensor's axes mean. Files store the first layout of each domain.

namespace cs {

enum class LayoutDomain : uint8_t { Feature, Filter, DepthwiseFilter, Matrix };

/// OneHWC is written 1HWC. Its last axis holds HWCM's last two: channels times multiplier.
enum class AxisLayout : uint8_t { NHWC, NCHW, OHWI, HWIO, OneHWC, HWCM, HW, WH };

enum class AxisRole : uint8_t {
  Batch,
  Height,
  Width,
  Channel,
  OutputChannel,
  InputChannel,
  Multiplier,
  Unit
};

/// "NHWC": one letter for each axis.
std::string_view nameOf(AxisLayout layout);
/// "depthwise filter".
std::string_view nameOf(LayoutDomain domain);
/// "output channel".
std::string_view nameOf(AxisRole role);

LayoutDomain domainOf(AxisLayout layout);
std::vector<AxisLayout> layoutsOf(LayoutDomain domain);

inline int64_t rankOf(AxisLayout layout) { return std::ssize(nameOf(layout)); }
AxisRole roleOf(AxisLayout layout, int64_t axis);
/// -1 if the layout has no such axis.
int64_t axisOf(AxisLayout layout, AxisRole role);

/// The TRANSPOSE that leads from one layout to the other: axis i of `to` is axis result[i] of
/// `from`. Both depthwise layouts keep their elements in one order, so theirs is the identity, and
/// only the shape changes. Throws for layouts of different domains.
Ints permutationBetween(AxisLayout from, AxisLayout to);

/// The shape in the other layout. Only the way from 1HWC to HWCM needs the `depthMultiplier`.
/// Throws if `shape` cannot be in the layout `from`.
Shape relaidShape(const Shape& shape, AxisLayout from, AxisLayout to, int64_t depthMultiplier = 1);

}  // namespace cs

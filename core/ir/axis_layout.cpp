#include "core/ir/axis_layout.h"

#include "core/base/error.h"

namespace cs {
namespace {

struct LayoutEntry {
  std::string_view name;
  LayoutDomain domain;
};

// Each table is in the order of its enum.
constexpr LayoutEntry kLayouts[] = {{"NHWC", LayoutDomain::Feature},
                                    {"NCHW", LayoutDomain::Feature},
                                    {"OHWI", LayoutDomain::Filter},
                                    {"HWIO", LayoutDomain::Filter},
                                    {"1HWC", LayoutDomain::DepthwiseFilter},
                                    {"HWCM", LayoutDomain::DepthwiseFilter},
                                    {"HW", LayoutDomain::Matrix},
                                    {"WH", LayoutDomain::Matrix}};
constexpr std::string_view kDomainNames[] = {"feature", "filter", "depthwise filter", "matrix"};
constexpr std::string_view kRoleLetters = "NHWCOIM1";
constexpr std::string_view kRoleNames[] = {
    "batch", "height", "width", "channel", "output channel", "input channel", "multiplier", "unit"};

}  // namespace

std::string_view nameOf(AxisLayout layout) { return kLayouts[static_cast<size_t>(layout)].name; }
std::string_view nameOf(LayoutDomain domain) { return kDomainNames[static_cast<size_t>(domain)]; }
std::string_view nameOf(AxisRole role) { return kRoleNames[static_cast<size_t>(role)]; }

LayoutDomain domainOf(AxisLayout layout) { return kLayouts[static_cast<size_t>(layout)].domain; }

std::vector<AxisLayout> layoutsOf(LayoutDomain domain) {
  std::vector<AxisLayout> layouts;
  for (size_t i = 0; i < std::size(kLayouts); ++i) {
    if (kLayouts[i].domain == domain) layouts.push_back(static_cast<AxisLayout>(i));
  }
  return layouts;
}

AxisRole roleOf(AxisLayout layout, int64_t axis) {
  return static_cast<AxisRole>(kRoleLetters.find(nameOf(layout)[axis]));
}

int64_t axisOf(AxisLayout layout, AxisRole role) {
  const size_t axis = nameOf(layout).find(kRoleLetters[static_cast<size_t>(role)]);
  return axis == std::string_view::npos ? -1 : static_cast<int64_t>(axis);
}

Ints permutationBetween(AxisLayout from, AxisLayout to) {
  require(domainOf(from) == domainOf(to), "{} is a {} layout, but {} is a {} layout", nameOf(from),
          nameOf(domainOf(from)), nameOf(to), nameOf(domainOf(to)));
  const bool keepsOrder = domainOf(from) == LayoutDomain::DepthwiseFilter;
  Ints order;
  for (int64_t axis = 0; axis < rankOf(to); ++axis)
    order.push_back(keepsOrder ? axis : axisOf(from, roleOf(to, axis)));
  return order;
}

Shape relaidShape(const Shape& shape, AxisLayout from, AxisLayout to, int64_t depthMultiplier) {
  const Ints order = permutationBetween(from, to);
  require(std::ssize(shape) == rankOf(from) && (from != AxisLayout::OneHWC || shape[0] == 1),
          "shape {} is not {}", formatShape(shape), nameOf(from));
  if (from == AxisLayout::HWCM && to == AxisLayout::OneHWC)
    return {1, shape[0], shape[1], shape[2] * shape[3]};
  if (from == AxisLayout::OneHWC && to == AxisLayout::HWCM) {
    require(depthMultiplier > 0 && shape[3] % depthMultiplier == 0,
            "a depth multiplier of {} does not divide {} channels", depthMultiplier, shape[3]);
    return {shape[1], shape[2], shape[3] / depthMultiplier, depthMultiplier};
  }
  return permuted(shape, order);
}

}  // namespace cs

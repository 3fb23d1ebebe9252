#include "widgets/graph/framing.h"

#include <cmath>

#include "core/workspace/correspondence.h"

namespace cs {
namespace {

constexpr double kMargin = 24;

Point startOf(const Rect& rect, Flow flow) {
  return flow == Flow::Down ? Point{rect.centre().x, rect.y} : Point{rect.x, rect.centre().y};
}

/// The operators in view: selected ones first, then from the middle outwards.
std::vector<NodeId> landmarks(const Camera& camera, const Diagram& diagram, const Marks& marks) {
  std::vector<std::pair<double, NodeId>> ranked;
  diagram.itemIndex.forEachBand(
      camera.region(), 2 / camera.zoom, [&](const Rect& rect, int32_t item) {
        const Card& card = diagram.outline->cards()[diagram.items[item].card];
        if (card.kind != Card::Kind::Operator) return;
        const double distance =
            std::hypot(rect.centre().x - camera.centre.x, rect.centre().y - camera.centre.y);
        ranked.emplace_back(isSet(marks.isSelected, card.id) ? -1 : distance, card.id);
      });
  std::ranges::sort(ranked);
  std::vector<NodeId> nodes;
  for (const auto& [distance, node] : ranked) nodes.push_back(node);
  return nodes;
}

double shiftToShow(double viewStart, double viewSize, double start, double size) {
  const double room = std::min(viewSize / 5, std::max(0.0, (viewSize - size) / 2));
  const double back = start - room - viewStart;
  const double forth = start + std::min(size, viewSize) + room - viewStart - viewSize;
  const bool isInside =
      start >= viewStart + room / 4 && start + size <= viewStart + viewSize - room / 4;
  if (isInside) return 0;
  const double shift = back < 0 ? back : std::max(forth, 0.0);
  return std::abs(shift) > viewSize / 2 && size < viewSize ? (back + forth) / 2 : shift;
}

}  // namespace

double standardZoom(Flow flow, const QSizeF& size) {
  return flow == Flow::Down && size.height() < kLowestRoomyView ? 0.75 : 1;
}

Camera openingCamera(const Diagram& diagram, const QSizeF& size) {
  constexpr double kLeastReadable = 0.8;
  constexpr double kLeastToFitAcross = 0.6;
  const Rect& bounds = diagram.bounds;
  Camera camera{bounds.centre(), standardZoom(diagram.style.flow, size), size};
  if (const double fit = camera.zoomToFit(bounds, kMargin); fit >= kLeastReadable) {
    camera.zoom = std::min(fit, 1.0);
    return camera;
  }
  const bool isDown = diagram.style.flow == Flow::Down;
  const double across =
      isDown ? (size.width() - kMargin) / bounds.width : (size.height() - kMargin) / bounds.height;
  if (across >= kLeastToFitAcross) camera.zoom = std::min(across, camera.zoom);
  const Rect view = camera.region();
  // The main path lies on the axis.
  if (across < kLeastToFitAcross) (isDown ? camera.centre.x : camera.centre.y) = 0;
  if (isDown && bounds.height > view.height - kMargin)
    camera.centre.y = bounds.y + view.height / 2 - kMargin;
  if (!isDown && bounds.width > view.width - kMargin)
    camera.centre.x = bounds.x + view.width / 2 - kMargin;
  return camera;
}

Camera heldStill(Camera camera, const Diagram& before, const Diagram& after, const Marks& marks,
                 int32_t toggledGroup) {
  const auto held = [&](const Rect& was, const Rect& is) {
    const Point from = startOf(was, after.style.flow);
    const Point to = startOf(is, after.style.flow);
    camera.centre = {camera.centre.x + to.x - from.x, camera.centre.y + to.y - from.y};
    return camera;
  };
  const bool hasSameOutline = before.outline == after.outline;
  if (toggledGroup != 0 && hasSameOutline) {
    const std::optional<Rect> was = before.rectOfGroup(toggledGroup);
    const std::optional<Rect> is = after.rectOfGroup(toggledGroup);
    if (was && is && was->meets(camera.region()))
      return showing(held(*was, *is),
                     {startOf(*is, after.style.flow).x, startOf(*is, after.style.flow).y, 0, 0});
  }
  Correspondence correspondence(before.outline->facts().model(), after.outline->facts().model());
  for (const NodeId node : landmarks(camera, before, marks)) {
    const NodeRef ref{before.outline->graph(), node};
    if (const auto heir = hasSameOutline ? ref : correspondence.follow(ref))
      return held(before.itemOf(node).rect, after.itemOf(heir->node).rect);
  }
  return openingCamera(after, camera.size);
}

Camera showing(Camera camera, const Rect& rect) {
  const Rect view = camera.region();
  camera.centre.x += shiftToShow(view.x, view.width, rect.x, rect.width);
  camera.centre.y += shiftToShow(view.y, view.height, rect.y, rect.height);
  return camera;
}

}  // namespace cs

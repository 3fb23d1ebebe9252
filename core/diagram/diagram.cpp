#include "core/diagram/diagram.h"

#include <cmath>

#include "core/diagram/layout.h"

namespace cs {

std::optional<Diagram::Wire::Run> Diagram::Wire::run(Flow flow) const {
  if (!level) return std::nullopt;
  const auto turned = [&](Point p) { return flow == Flow::Down ? p : Point{p.y, p.x}; };
  const Point start = turned(bendStart);
  const Point end = turned(bendEnd);
  const double turn = std::clamp((end.x - start.x) / 2, -Hop::kTurn, Hop::kTurn);
  // An end that lies on the bus has no turn.
  const auto turnAt = [&](Point at) { return std::abs(at.y - *level) < 0.01 ? 0 : turn; };
  return Run{turned({start.x + turnAt(start), *level}), turned({end.x - turnAt(end), *level}),
             turned({start.x, *level}), turned({end.x, *level})};
}

Point Diagram::Wire::along(double share, Flow flow) const {
  if (const std::optional<Run> straight = run(flow)) {
    const auto between = [](Point a, Point b, double t) {
      return Point{std::lerp(a.x, b.x, t), std::lerp(a.y, b.y, t)};
    };
    const auto turning = [&](Point a, Point corner, Point b, double t) {
      return between(between(a, corner, t), between(corner, b, t), t);
    };
    if (share < 0.25) return turning(bendStart, straight->firstCorner, straight->first, 4 * share);
    if (share < 0.75) return between(straight->first, straight->last, 2 * share - 0.5);
    return turning(straight->last, straight->lastCorner, bendEnd, 4 * share - 3);
  }
  // A cubic whose control points lie halfway along the flow.
  const double across = share * share * (3 - 2 * share);
  const double forward = 1.5 * share * (1 - share) + share * share * share;
  return {std::lerp(bendStart.x, bendEnd.x, flow == Flow::Down ? across : forward),
          std::lerp(bendStart.y, bendEnd.y, flow == Flow::Down ? forward : across)};
}

std::span<const Card> Diagram::cardsOf(const Item& item) const {
  return std::span(outline->cards())
      .subspan(item.card, item.group == 0 ? 1 : outline->groups()[item.group].size());
}

Rect Diagram::rectOf(const Label& label, std::string_view text) const {
  constexpr double kHeight = 14;
  const double width = style.rowFont.of(text) * 10 / 11 + 4;
  Rect rect{label.at.x - width / 2, label.at.y - kHeight / 2, width, kHeight};
  if (style.flow == Flow::Down) rect.x += label.side * (width / 2 + 4);
  if (style.flow == Flow::Right) rect.y += label.side * (kHeight / 2 + 2);
  return rect;
}

CardText Diagram::textOf(const Item& item) const {
  return item.group != 0 ? describeGroup(*outline, item.group)
                         : describeCard(*outline, item.card, style);
}

std::optional<Rect> Diagram::rectOfGroup(int32_t group) const {
  const Item& item = items[itemOfCard[outline->groups()[group].first]];
  if (item.group == group) return item.rect;
  const auto frame = std::ranges::find(frames, group, &Frame::group);
  return frame == frames.end() ? std::nullopt : std::optional(frame->rect);
}

}  // namespace cs

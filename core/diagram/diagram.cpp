#include "core/diagram/diagram.h"

#include <cmath>

namespace cs {

Point Diagram::Wire::along(double share, Flow flow) const {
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

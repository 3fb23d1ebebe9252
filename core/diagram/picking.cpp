#include "core/diagram/picking.h"

#include <cmath>

namespace cs {
namespace {

double distanceToLine(Point p, Point a, Point b) {
  const double dx = b.x - a.x;
  const double dy = b.y - a.y;
  const double square = dx * dx + dy * dy;
  const double share =
      square == 0 ? 0 : std::clamp(((p.x - a.x) * dx + (p.y - a.y) * dy) / square, 0.0, 1.0);
  return std::hypot(a.x + share * dx - p.x, a.y + share * dy - p.y);
}

double distanceToWire(Point p, const Diagram::Wire& wire, Flow flow) {
  constexpr int kParts = 16;
  double least = std::min(distanceToLine(p, wire.from, wire.bendStart),
                          distanceToLine(p, wire.bendEnd, wire.to));
  for (int part = 0; part < kParts; ++part)
    least = std::min(least, distanceToLine(p, wire.along(1.0 * part / kParts, flow),
                                           wire.along((part + 1.0) / kParts, flow)));
  return least;
}

Pick pickInItem(const Diagram& diagram, const Diagram::Item& item, Point point) {
  if (item.group != 0) return {Pick::Kind::FoldedGroup, item.group};
  const Card& card = diagram.outline->cards()[item.card];
  if (card.kind != Card::Kind::Operator) return {Pick::Kind::Tensor, card.id};
  const std::vector<CardRow> rows = diagram.textOf(item).rows;
  const double place = (point.y - item.rect.y - CardText::rowTop(0)) / CardText::kRowHeight;
  if (place >= 0 && place < static_cast<double>(rows.size())) {
    const CardRow& row = rows[static_cast<size_t>(place)];
    if (row.id >= 0)
      return {row.kind == CardRow::Kind::Subgraph ? Pick::Kind::Subgraph : Pick::Kind::Tensor,
              row.id, card.id};
  }
  return {Pick::Kind::Operator, card.id, card.id};
}

void addOperators(std::span<const Card> cards, std::vector<NodeId>& nodes) {
  for (const Card& card : cards) {
    if (card.kind == Card::Kind::Operator) nodes.push_back(card.id);
  }
}

}  // namespace

Pick pickAt(const Diagram& diagram, Point point, double slack) {
  const Rect spot{point.x, point.y, 0, 0};
  Pick pick;
  diagram.itemIndex.forEachIn(
      spot, [&](int32_t item) { pick = pickInItem(diagram, diagram.items[item], point); });
  if (pick.kind != Pick::Kind::Nothing) return pick;
  double nearest = slack;
  diagram.wireIndex.forEachIn(spot.grown(slack), [&](int32_t index) {
    const double distance = distanceToWire(point, diagram.wires[index], diagram.style.flow);
    if (distance > nearest) return;
    nearest = distance;
    pick = {Pick::Kind::Tensor, diagram.wires[index].tensor};
  });
  if (pick.kind != Pick::Kind::Nothing) return pick;
  diagram.frameIndex.forEachIn(spot, [&](int32_t index) {
    const Diagram::Frame& frame = diagram.frames[index];
    if (point.y <= frame.rect.y + Diagram::kFrameTitleHeight)
      pick = {Pick::Kind::FrameTitle, frame.group};
  });
  return pick;
}

std::vector<NodeId> operatorsIn(const Diagram& diagram, const Rect& region) {
  std::vector<int32_t> items;
  diagram.itemIndex.forEachIn(region, [&](int32_t item) { items.push_back(item); });
  std::ranges::sort(items);
  std::vector<NodeId> nodes;
  for (const int32_t item : items) addOperators(diagram.cardsOf(diagram.items[item]), nodes);
  return nodes;
}

std::vector<NodeId> operatorsOf(const Outline& outline, int32_t group) {
  std::vector<NodeId> nodes;
  const Group& range = outline.groups()[group];
  addOperators(std::span(outline.cards()).subspan(range.first, range.size()), nodes);
  return nodes;
}

}  // namespace cs

#pragma once

#include "core/diagram/card_text.h"
#include "core/diagram/rect_index.h"

namespace cs {

/// A graph as it is drawn. Immutable.
struct Diagram {
  static constexpr double kFrameTitleHeight = 22;

  /// A card, or a folded group.
  struct Item {
    Rect rect;
    /// For a group, its first.
    int32_t card;
    /// 0 for a card.
    int32_t group;
  };
  /// Around an open group.
  struct Frame {
    Rect rect;
    int32_t group;
    /// The room for its name, before the first wire that enters.
    double titleWidth;
  };
  /// A part of an edge: straight to `bendStart`, an S-curve to `bendEnd`, and straight on.
  struct Wire {
    Point from;
    Point bendStart;
    Point bendEnd;
    Point to;
    TensorId tensor;
    bool hasArrow;
    /// If set, it does not curve, but turns to run straight across the flow at this place along it.
    std::optional<double> level{};

    struct Run {
      Point first;
      Point last;
      /// Where the straight parts would meet.
      Point firstCorner;
      Point lastCorner;
    };
    std::optional<Run> run(Flow flow) const;
    /// The point of the curve at `share` from 0 to 1.
    Point along(double share, Flow flow) const;
  };
  struct Label {
    Point at;
    /// -1 before the wire, 1 after it, 0 on it.
    int side;
    TensorId tensor;
  };

  OutlinePtr outline;
  DiagramStyle style;
  std::vector<Item> items;
  /// Outer ones first.
  std::vector<Frame> frames;
  std::vector<Wire> wires;
  std::vector<Label> labels;
  Rect bounds;
  /// By card: its own, or that of the folded group it is in.
  std::vector<int32_t> itemOfCard;

  RectIndex itemIndex;
  RectIndex frameIndex;
  RectIndex wireIndex;
  RectIndex labelIndex;

  const Item& itemOf(NodeId node) const { return items[itemOfCard[outline->cardOf(node)]]; }
  /// Its own card, or all those of a folded group.
  std::span<const Card> cardsOf(const Item& item) const;
  /// The room that `text` takes there, in a font a little smaller than that of the rows.
  Rect rectOf(const Label& label, std::string_view text) const;
  CardText textOf(const Item& item) const;
  /// The frame's or the folded box's; absent if an outer group is folded.
  std::optional<Rect> rectOfGroup(int32_t group) const;
};

using DiagramPtr = std::shared_ptr<const Diagram>;

/// An open group is laid out by itself, and then is one box in its parent's layout.
DiagramPtr drawDiagram(OutlinePtr outline, const Folding& folding, const DiagramStyle& style,
                       const std::stop_token& stop = {});

}  // namespace cs

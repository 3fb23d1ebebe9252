#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "core/diagram/geometry.h"

// Lays out an acyclic graph from top to bottom: sizes and links in, coordinates out.
//
// 1. Each box gets a row: just below its last predecessor, except that those which the main
//    input does not feed are pulled down to their first user.
// 2. A net that reaches beyond the next row gets one lane, however far it goes and however many
//    read it. A lane is a thin piece that takes up a range of rows.
// 3. Boxes and lanes are joined into strands, heaviest path first. A strand is drawn straight.
// 4. The first strand stands in the middle. Each other is stacked on a skyline to its left or
//    right, short ones first, so that branches nest instead of crossing.
// 5. Wires bend only in the gaps between rows, and so never meet a box.
// 6. Many wires that leave or reach one place share a bus, of which each has only its own stretch.
//    So a view of a wide graph meets no more wires than it shows.
//
// It takes O(n log n) time for n boxes and links, and has no recursion and no randomness.

namespace cs {

struct LayoutBox {
  enum class Row : uint8_t { Any, First, Last };

  /// The extent to either side of the axis, which is where a single wire would meet it.
  double left = 0;
  double right = 0;
  double height = 0;
  /// The main path is the one with the most.
  double weight = 1;
  Row row = Row::Any;
};

/// A net has one source, and its links are consecutive.
struct Link {
  int32_t net = 0;
  /// Boxes are in topological order: `from` is less than `to`.
  int32_t from = 0;
  int32_t to = 0;
  /// From the box's axis. Where there is none, the layout spreads wires along the box.
  std::optional<double> fromPin{};
  std::optional<double> toPin{};
  /// The least gap after the source's row, as for a label.
  double room = 0;
};

/// Runs straight down to `bendTop`, curves to the other x by `bendBottom`, and runs straight on.
struct Hop {
  /// How far before a corner its turn starts.
  static constexpr double kTurn = 14;

  Point from;
  Point to;
  double bendTop = 0;
  double bendBottom = 0;
  /// The link that it ends, or for a lane the first of its net.
  int32_t link = 0;
  bool endsAtBox = false;
  /// If set, it does not curve, but turns to run straight across at this y.
  std::optional<double> level{};
  bool operator==(const Hop&) const = default;
};

/// A place for a net's label.
struct Anchor {
  Point at;
  /// -1 or 1 for the side of a straight wire that is free; 0 on a curve.
  int side = 0;
  /// The first of the net.
  int32_t link = 0;
};

struct Layout {
  /// Of each box: its axis and its top.
  std::vector<Point> positions;
  std::vector<Hop> hops;
  std::vector<Anchor> anchors;
  /// The main path starts at x = 0, and the first row at y = 0.
  Rect bounds;
};

Layout layOut(std::span<const LayoutBox> boxes, std::span<const Link> links,
              const std::stop_token& stop = {});

}  // namespace cs

#include "core/diagram/columns.h"

#include <array>
#include <cmath>
#include <queue>
#include <utility>

namespace cs {
namespace {

constexpr double kBoxMargin = 14;
constexpr double kLaneMargin = 8;

/// How far out each row is taken on one side: a segment tree over the rows.
class Skyline {
 public:
  explicit Skyline(int32_t rows) : rows_(rows), cells_(2 * static_cast<size_t>(rows)) {}

  double highest(int32_t first, int32_t last) const {
    double found = 0;
    forCells(
        first, last, [&](size_t cell) { found = std::max(found, cells_[cell].within); },
        [&](size_t cell) { found = std::max(found, cells_[cell].throughout); });
    return found;
  }

  void raise(int32_t first, int32_t last, double height) {
    const auto lift = [&](double& value) { value = std::max(value, height); };
    forCells(
        first, last,
        [&](size_t cell) {
          lift(cells_[cell].within);
          lift(cells_[cell].throughout);
        },
        [&](size_t cell) { lift(cells_[cell].within); });
  }

 private:
  struct Cell {
    double within = 0;
    double throughout = 0;
  };

  /// The cells that tile the range, and those above its ends.
  void forCells(int32_t first, int32_t last, const auto& inside, const auto& above) const {
    for (size_t low = rows_ + first, high = rows_ + last + 1; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) inside(low++);
      if (high % 2 == 1) inside(--high);
    }
    for (const int32_t row : {first, last}) {
      for (size_t cell = (rows_ + row) / 2; cell > 0; cell /= 2) above(cell);
    }
  }

  size_t rows_;
  std::vector<Cell> cells_;
};

/// Each strand hangs from one that it is joined to, and is placed outside it.
struct StrandTree {
  /// The number of strands stands for none.
  std::vector<int32_t> parents;
  /// Of a strand and all that hang from it.
  std::vector<std::pair<int32_t, int32_t>> rows;
};

void forNeighbours(const Pieces& graph, const Strands& strands, int32_t strand, const auto& visit) {
  for (const int32_t piece : strands.members[strand]) {
    for (const int32_t joint : graph.jointsTo[piece])
      visit(strands.strandOf[graph.joints[joint].from]);
    for (const int32_t joint : graph.jointsFrom[piece])
      visit(strands.strandOf[graph.joints[joint].to]);
  }
}

StrandTree treeOf(const Pieces& graph, const Strands& strands) {
  StrandTree tree{std::vector(strands.count, strands.count), {}};
  tree.rows.resize(strands.count + 1, {INT32_MAX, 0});
  std::vector<int32_t> order;
  std::vector<bool> isHung(strands.count);
  std::priority_queue<int32_t, std::vector<int32_t>, std::greater<>> reached;
  for (int32_t root = 0; root < strands.count; ++root) {
    for (reached.push(root); !reached.empty();) {
      const int32_t strand = reached.top();
      reached.pop();
      if (isHung[strand]) continue;
      isHung[strand] = true;
      order.push_back(strand);
      forNeighbours(graph, strands, strand, [&](int32_t other) {
        if (!isHung[other] && std::exchange(tree.parents[other], strand) == strands.count)
          reached.push(other);
      });
    }
  }
  const auto widen = [&](int32_t strand, int32_t first, int32_t last) {
    auto& rows = tree.rows[strand];
    rows = {std::min(rows.first, first), std::max(rows.second, last)};
  };
  for (auto strand = order.rbegin(); strand != order.rend(); ++strand) {
    for (const int32_t piece : strands.members[*strand])
      widen(*strand, graph.pieces[piece].firstRow, graph.pieces[piece].lastRow);
    widen(tree.parents[*strand], tree.rows[*strand].first, tree.rows[*strand].second);
  }
  return tree;
}

class Stacker {
 public:
  Stacker(const Pieces& graph, const Strands& strands)
      : graph_(graph),
        strands_(strands),
        tree_(treeOf(graph, strands)),
        skylines_{Skyline(graph.rowCount), Skyline(graph.rowCount)},
        sides_(strands.count + 1),
        distances_(strands.count + 1),
        positions_(graph.pieces.size()) {}

  std::vector<double> run() && {
    const Buckets children(strands_.count + 1, tree_.parents);
    const auto height = [&](int32_t strand) {
      return tree_.rows[strand].second - tree_.rows[strand].first;
    };
    std::vector<int32_t> stack(children[strands_.count].rbegin(), children[strands_.count].rend());
    while (!stack.empty()) {
      const int32_t strand = stack.back();
      stack.pop_back();
      place(strand);
      const auto first =
          stack.insert(stack.end(), children[strand].rbegin(), children[strand].rend());
      std::ranges::stable_sort(first, stack.end(), std::greater(), height);
    }
    return std::move(positions_);
  }

 private:
  Skyline& skyline(int side) { return skylines_[side > 0 ? 1 : 0]; }

  /// How far the piece reaches from its strand's line towards `side`.
  double reach(int32_t index, int side) const {
    const Piece& piece = graph_.pieces[index];
    const bool isThin = piece.box.left + piece.box.right == 0;
    return side * strands_.offsets[index] + (side > 0 ? piece.box.right : piece.box.left) +
           (isThin ? kLaneMargin : kBoxMargin);
  }

  /// Negative if the strand meets the main one at fixed pins that lie to its left.
  double pullOnPins(int32_t strand) const {
    double pull = 0;
    const auto add = [&](int32_t piece, std::optional<double> pin) {
      if (pin && strands_.strandOf[piece] == 0) pull += positions_[piece] + *pin;
    };
    for (const int32_t piece : strands_.members[strand]) {
      for (const int32_t joint : graph_.jointsTo[piece])
        add(graph_.joints[joint].from, graph_.joints[joint].fromPin);
      for (const int32_t joint : graph_.jointsFrom[piece])
        add(graph_.joints[joint].to, graph_.joints[joint].toPin);
    }
    return pull;
  }

  int chooseSide(int32_t strand) {
    const int32_t parent = tree_.parents[strand];
    if (parent != 0) return parent == strands_.count ? 1 : sides_[parent];
    if (const double pull = pullOnPins(strand); std::abs(pull) > 1) return pull < 0 ? -1 : 1;
    const auto [first, last] = tree_.rows[strand];
    return skyline(-1).highest(first, last) + 1 < skyline(1).highest(first, last) ? -1 : 1;
  }

  void place(int32_t strand) {
    const int side = strand == 0 ? 0 : sides_[strand] = chooseSide(strand);
    double& distance = distances_[strand] = distances_[tree_.parents[strand]];
    for (const int32_t index : strands_.members[strand]) {
      const Piece& piece = graph_.pieces[index];
      if (side != 0)
        distance = std::max(
            distance, skyline(side).highest(piece.firstRow, piece.lastRow) + reach(index, -side));
    }
    for (const int32_t index : strands_.members[strand]) {
      const Piece& piece = graph_.pieces[index];
      positions_[index] = side * distance + strands_.offsets[index];
      for (const int raised : {-1, 1}) {
        if (raised != -side)
          skyline(raised).raise(piece.firstRow, piece.lastRow, distance + reach(index, raised));
      }
    }
  }

  const Pieces& graph_;
  const Strands& strands_;
  StrandTree tree_;
  std::array<Skyline, 2> skylines_;
  /// By strand: -1 for left, 1 for right.
  std::vector<int> sides_;
  std::vector<double> distances_;
  std::vector<double> positions_;
};

}  // namespace

std::vector<double> placeStrands(const Pieces& graph, const Strands& strands) {
  return Stacker(graph, strands).run();
}

}  // namespace cs

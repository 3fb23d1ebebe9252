#include "core/diagram/strands.h"

#include <numeric>

namespace cs {
namespace {

/// A joint that leaves the middle of a lane cannot be straight.
bool canBeStraight(const Pieces& graph, const Joint& joint) {
  return graph.pieces[joint.from].lastRow + 1 == graph.pieces[joint.to].firstRow;
}

/// One direction of the graph.
struct Direction {
  const Buckets& joints;
  int32_t Joint::* farEnd;
  /// By piece: the weight of the heaviest straight path from it on, itself included.
  std::vector<double> weights{};

  void weigh(const Pieces& graph, int32_t piece) {
    double best = 0;
    for (const int32_t index : joints[piece]) {
      const Joint& joint = graph.joints[index];
      if (canBeStraight(graph, joint)) best = std::max(best, weights[joint.*farEnd]);
    }
    weights[piece] = best + graph.pieces[piece].box.weight;
  }

  /// Null if no free piece follows.
  const Joint* heaviestFree(const Pieces& graph, int32_t piece,
                            const std::vector<int32_t>& strandOf) const {
    const Joint* best = nullptr;
    for (const int32_t index : joints[piece]) {
      const Joint& joint = graph.joints[index];
      if (strandOf[joint.*farEnd] >= 0 || !canBeStraight(graph, joint)) continue;
      if (!best || weights[joint.*farEnd] > weights[best->*farEnd]) best = &joint;
    }
    return best;
  }
};

}  // namespace

Strands::Strands(const Pieces& graph)
    : strandOf(graph.pieces.size(), -1), offsets(graph.pieces.size()) {
  const size_t size = graph.pieces.size();
  std::vector<int32_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int32_t piece) { return graph.pieces[piece].firstRow; });
  Direction up{graph.jointsTo, &Joint::from, std::vector<double>(size)};
  Direction down{graph.jointsFrom, &Joint::to, std::vector<double>(size)};
  for (size_t i = 0; i < size; ++i) {
    up.weigh(graph, order[i]);
    down.weigh(graph, order[size - 1 - i]);
  }

  // Lanes come last, lest one take a box away from the branch that it belongs to.
  std::ranges::stable_sort(order, std::greater(), [&](int32_t piece) {
    const Piece& each = graph.pieces[piece];
    return each.isLane() ? -1 : up.weights[piece] + down.weights[piece] - each.box.weight;
  });
  for (const int32_t seed : order) {
    if (strandOf[seed] >= 0) continue;
    strandOf[seed] = count;
    for (const Direction* direction : {&up, &down}) {
      int32_t piece = seed;
      while (const Joint* joint = direction->heaviestFree(graph, piece, strandOf)) {
        const double shift = joint->fromPin.value_or(0) - joint->toPin.value_or(0);
        const int32_t next = joint->*direction->farEnd;
        offsets[next] = offsets[piece] + (direction == &down ? shift : -shift);
        strandOf[next] = count;
        piece = next;
      }
    }
    ++count;
  }
  members = {static_cast<size_t>(count), strandOf};
}

}  // namespace cs

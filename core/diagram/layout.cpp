#include "core/diagram/layout.h"

#include <cmath>

#include "core/base/cancel.h"
#include "core/diagram/buses.h"
#include "core/diagram/columns.h"

namespace cs {
namespace {

constexpr double kPinPitch = 16;
constexpr double kArrowRoom = 7;

int sideOf(double offset) { return std::abs(offset) < 0.01 ? 0 : offset < 0 ? -1 : 1; }

/// Step 5 of layout.h.
class Router {
 public:
  Router(const Pieces& graph, std::span<const Link> links, std::vector<double> axes)
      : graph_(graph), links_(links), axes_(std::move(axes)), ends_(graph.joints.size()) {}

  Layout run() && {
    for (size_t index = 0; index < ends_.size(); ++index) {
      const Joint& joint = graph_.joints[index];
      ends_[index] = {axes_[joint.from] + joint.fromPin.value_or(0),
                      axes_[joint.to] + joint.toPin.value_or(0)};
    }
    const std::vector<Ends> unspread = ends_;
    for (size_t piece = 0; piece < graph_.pieces.size(); ++piece) {
      spreadPins(piece, graph_.jointsFrom[piece], &Joint::fromPin, &Ends::from, unspread);
      spreadPins(piece, graph_.jointsTo[piece], &Joint::toPin, &Ends::to, unspread);
    }
    stackRows();
    placePieces();
    for (size_t index = 0; index < ends_.size(); ++index) addHop(index);
    formBuses(layout_.hops);
    addAnchors();
    return std::move(layout_);
  }

 private:
  struct Ends {
    double from;
    double to;
  };
  /// The joints of one net at one box.
  struct Pin {
    double pull;
    std::span<const int32_t> joints;
  };

  int32_t netOf(int32_t joint) const { return links_[graph_.joints[joint].link].net; }

  /// In the order of where their wires lead, with a straight one left on the axis.
  void spreadPins(size_t piece, std::span<const int32_t> joints,
                  std::optional<double> Joint::* fixed, double Ends::* end,
                  const std::vector<Ends>& unspread) {
    if (joints.size() < 2 || graph_.joints[joints[0]].*fixed) return;
    const auto pullOf = [&](int32_t joint) {
      return unspread[joint].from + unspread[joint].to - 2 * axes_[piece];
    };
    std::vector<Pin> pins;
    for (size_t first = 0, last = 0; first < joints.size(); first = last) {
      double pull = pullOf(joints[first]);
      for (last = first; last < joints.size() && netOf(joints[last]) == netOf(joints[first]);
           ++last) {
        if (std::abs(pullOf(joints[last])) < std::abs(pull)) pull = pullOf(joints[last]);
      }
      pins.push_back({pull, joints.subspan(first, last - first)});
    }
    if (pins.size() >= kFewestOnABus) return;
    std::ranges::stable_sort(pins, {}, &Pin::pull);
    const auto straight =
        std::ranges::find(pins, 0, [](const Pin& pin) { return sideOf(pin.pull); });
    const auto lastPin = static_cast<double>(pins.size() - 1);
    const double middle =
        straight == pins.end() ? lastPin / 2 : static_cast<double>(straight - pins.begin());
    const LayoutBox& box = graph_.pieces[piece].box;
    const double pitch = std::min(
        kPinPitch, 0.8 * std::min(box.left, box.right) / std::max({middle, lastPin - middle, 1.0}));
    for (size_t i = 0; i < pins.size(); ++i) {
      for (const int32_t joint : pins[i].joints)
        ends_[joint].*end += (static_cast<double>(i) - middle) * pitch;
    }
  }

  void stackRows() {
    std::vector<double> heights(graph_.rowCount);
    std::vector<double> gapsAbove(graph_.rowCount, 2 * kArrowRoom);
    for (const Piece& piece : graph_.pieces)
      heights[piece.firstRow] = std::max(heights[piece.firstRow], piece.box.height);
    for (size_t index = 0; index < ends_.size(); ++index) {
      const Joint& joint = graph_.joints[index];
      const double sideways = std::abs(ends_[index].to - ends_[index].from);
      const double forCurve = sideOf(sideways) == 0 ? 0 : std::min(30 + 0.17 * sideways, 150.0);
      const double forLabel = graph_.pieces[joint.from].isLane() ? 0 : links_[joint.link].room;
      double& gap = gapsAbove[graph_.pieces[joint.to].firstRow];
      gap = std::max({gap, std::round(forCurve), forLabel});
    }
    for (int32_t row = 0; row < graph_.rowCount; ++row) {
      tops_.push_back(row == 0 ? 0 : bottoms_.back() + gapsAbove[row]);
      bottoms_.push_back(tops_.back() + heights[row]);
    }
  }

  void placePieces() {
    for (size_t index = 0; index < graph_.pieces.size(); ++index) {
      const Piece& piece = graph_.pieces[index];
      const double x = axes_[index];
      const double top = tops_[piece.firstRow];
      const double bottom = bottoms_[piece.lastRow];
      const Rect extent{x - piece.box.left, top, piece.box.left + piece.box.right, bottom - top};
      layout_.bounds = index == 0 ? extent : layout_.bounds.united(extent);
      if (piece.isLane()) {
        layout_.hops.push_back({{x, top}, {x, bottom}, top, bottom, piece.link});
      } else {
        const bool isSource = graph_.jointsTo[index].empty() && !graph_.jointsFrom[index].empty();
        layout_.positions.push_back({x, isSource ? bottom - piece.box.height : top});
      }
    }
  }

  void addHop(size_t index) {
    const Joint& joint = graph_.joints[index];
    const Piece& from = graph_.pieces[joint.from];
    const Piece& to = graph_.pieces[joint.to];
    const double gapTop = bottoms_[to.firstRow - 1];
    const double gapBottom = tops_[to.firstRow];
    const double start = from.isLane() ? gapTop : layout_.positions[joint.from].y + from.box.height;
    layout_.hops.push_back({{ends_[index].from, start},
                            {ends_[index].to, gapBottom},
                            gapTop,
                            gapBottom - (to.isLane() ? 0 : kArrowRoom),
                            joint.link,
                            !to.isLane()});
  }

  int bendOf(int32_t joint) const { return sideOf(ends_[joint].to - ends_[joint].from); }

  /// The side of a straight joint on which fewer wires leave or arrive.
  int freeSideOf(const Joint& joint) const {
    constexpr size_t kMostCounted = 8;
    const auto lean = [&](std::span<const int32_t> joints) {
      int sum = 0;
      for (const int32_t each : joints.first(std::min(joints.size(), kMostCounted)))
        sum += bendOf(each);
      return sum;
    };
    return lean(graph_.jointsFrom[joint.from]) - lean(graph_.jointsTo[joint.to]) >= 0 ? -1 : 1;
  }

  void addAnchors() {
    const auto count = static_cast<int32_t>(ends_.size());
    for (int32_t first = 0, last = 0; first < count; first = last) {
      int32_t chosen = first;
      for (last = first; last < count && netOf(last) == netOf(first); ++last) {
        if (bendOf(last) == 0 && graph_.joints[last].from == graph_.joints[first].from)
          chosen = last;
      }
      const Joint& joint = graph_.joints[chosen];
      const int32_t row = graph_.pieces[joint.to].firstRow;
      const auto [from, to] = ends_[chosen];
      Anchor anchor{{(from + to) / 2, (bottoms_[row - 1] + tops_[row] - kArrowRoom) / 2},
                    bendOf(chosen) == 0 ? freeSideOf(joint) : 0,
                    graph_.joints[first].link};
      // A bus is no place for the label of one wire.
      if (const auto level = std::span(layout_.hops).last(count)[chosen].level) {
        anchor.at.x = *level < anchor.at.y ? to : from;
        anchor.side = anchor.at.x < (from + to) / 2 ? -1 : 1;
      }
      layout_.anchors.push_back(anchor);
    }
  }

  const Pieces& graph_;
  std::span<const Link> links_;
  std::vector<double> axes_;
  /// By joint.
  std::vector<Ends> ends_;
  /// By row.
  std::vector<double> tops_;
  std::vector<double> bottoms_;
  Layout layout_;
};

}  // namespace

Layout layOut(std::span<const LayoutBox> boxes, std::span<const Link> links,
              const std::stop_token& stop) {
  if (boxes.empty()) return {};
  const Pieces graph(boxes, links);
  throwIfCancelled(stop);
  const Strands strands(graph);
  throwIfCancelled(stop);
  return Router(graph, links, placeStrands(graph, strands)).run();
}

}  // namespace cs

// How an outline becomes a diagram.

#include <cmath>
#include <functional>
#include <utility>

#include "core/diagram/diagram.h"
#include "core/diagram/layout.h"

namespace cs {
namespace {

constexpr double kFramePadding = 14;

/// An open group. Its layout runs downwards whatever the flow.
struct Container {
  /// An item of the diagram, or else a container.
  struct Child {
    int32_t index;
    bool isItem;
  };
  /// Between children, or between one and the outside.
  struct Connection {
    static constexpr int32_t kOutside = -1;
    TensorId tensor;
    int32_t from;
    int32_t to;
    auto operator<=>(const Connection&) const = default;
  };

  int32_t group = 0;
  int32_t parent = -1;
  /// Among its parent's children.
  int32_t place = 0;
  std::vector<Child> children{};
  std::vector<Connection> connections{};

  /// The boxes are its entries, its children and its exits.
  int32_t entryCount = 0;
  std::vector<Link> links{};
  Layout layout{};
  /// Where each tensor crosses its border.
  std::map<TensorId, double> pins{};
  /// As its parent sees it.
  LayoutBox outer{};
  double titleWidth = 0;
  Point origin{};

  bool isItem(int32_t box) const {
    const int32_t child = box - entryCount;
    return child >= 0 && child < std::ssize(children) && children[child].isItem;
  }
};

class Drawer {
 public:
  Drawer(Diagram& diagram, std::stop_token stop)
      : diagram_(diagram),
        outline_(*diagram.outline),
        style_(diagram.style),
        stop_(std::move(stop)) {}

  void draw(const Folding& folding) {
    addItems(folding);
    connect();
    for (auto container = containers_.rbegin(); container != containers_.rend(); ++container)
      arrange(*container);
    for (Container& container : containers_) emit(container);
    diagram_.bounds = turned(containers_[0].layout.bounds);
  }

 private:
  struct Place {
    int32_t container;
    int32_t place;
  };

  bool isSideways() const { return style_.flow == Flow::Right; }
  Point turned(Point p) const { return isSideways() ? Point{p.y, p.x} : p; }
  Rect turned(const Rect& r) const { return isSideways() ? Rect{r.y, r.x, r.height, r.width} : r; }

  void addItems(const Folding& folding) {
    const std::vector<Group>& groups = outline_.groups();
    containers_.emplace_back();
    int32_t open = 0;
    int32_t nextGroup = 1;
    for (int32_t card = 0; card < groups[0].end;) {
      while (groups[containers_[open].group].end <= card) open = containers_[open].parent;
      while (nextGroup < std::ssize(groups) && groups[nextGroup].first < card) ++nextGroup;
      const int32_t group =
          nextGroup < std::ssize(groups) && groups[nextGroup].first == card ? nextGroup++ : 0;
      std::vector<Container::Child>& siblings = containers_[open].children;
      const auto place = static_cast<int32_t>(siblings.size());
      if (group != 0 && !folding.isFolded(groups[group])) {
        siblings.push_back({static_cast<int32_t>(containers_.size()), false});
        containers_.push_back({group, std::exchange(open, siblings.back().index), place});
        continue;
      }
      siblings.push_back({static_cast<int32_t>(diagram_.items.size()), true});
      diagram_.items.push_back({{}, card, group});
      places_.push_back({open, place});
      card = group == 0 ? card + 1 : groups[group].end;
      diagram_.itemOfCard.resize(card, siblings.back().index);
    }
  }

  void connect() {
    const Graph& graph = outline_.facts().graph(outline_.graph());
    for (int32_t card = 0; const auto& [kind, id, group] : outline_.cards()) {
      if (kind == Card::Kind::Output) connect(id, card);
      if (kind == Card::Kind::Operator) {
        for (const TensorId input : graph.nodes[id].inputs) connect(input, card);
      }
      ++card;
    }
  }

  void connect(TensorId tensor, int32_t reader) {
    const int32_t source = outline_.sourceOf(tensor);
    if (source < 0 || diagram_.itemOfCard[source] >= diagram_.itemOfCard[reader]) return;
    Place from = places_[diagram_.itemOfCard[source]];
    Place to = places_[diagram_.itemOfCard[reader]];
    constexpr int32_t kOutside = Container::Connection::kOutside;
    // A container comes after those around it, so the later of the two does not hold the other.
    while (from.container != to.container) {
      const bool leaves = from.container > to.container;
      Place& inner = leaves ? from : to;
      Container& container = containers_[inner.container];
      container.connections.push_back(
          {tensor, leaves ? from.place : kOutside, leaves ? kOutside : to.place});
      inner = {container.parent, container.place};
    }
    containers_[from.container].connections.push_back({tensor, from.place, to.place});
  }

  LayoutBox boxOf(Container::Child child) {
    if (!child.isItem) return containers_[child.index].outer;
    Diagram::Item& item = diagram_.items[child.index];
    const Size size = diagram_.textOf(item).size(style_);
    item.rect = turned(Rect{0, 0, size.width, size.height});
    const Card& card = outline_.cards()[item.card];
    const bool works = card.kind == Card::Kind::Operator &&
                       outline_.facts().types(outline_.graph()).facts(card.id).macs > 0;
    const double weight = item.group != 0 ? outline_.groups()[item.group].size() : works ? 1.25 : 1;
    return {item.rect.width / 2, item.rect.width / 2, item.rect.height, weight};
  }

  std::optional<double> pinOf(const Container& container, int32_t place, TensorId tensor) const {
    if (place == Container::Connection::kOutside) return 0;
    const Container::Child child = container.children[place];
    return child.isItem ? std::nullopt : std::optional(containers_[child.index].pins.at(tensor));
  }

  double labelRoom(TensorId tensor) const {
    return isSideways() ? std::ceil(style_.rowFont.of(describeEdge(outline_, tensor))) + 24 : 38;
  }

  void arrange(Container& container) {
    constexpr int32_t kOutside = Container::Connection::kOutside;
    std::vector<Container::Connection> connections = std::move(container.connections);
    std::ranges::sort(connections);
    connections.erase(std::unique(connections.begin(), connections.end()), connections.end());

    std::vector<LayoutBox> boxes;
    std::map<TensorId, int32_t> ports;
    const auto addPorts = [&](int32_t Container::Connection::* end, const LayoutBox& port) {
      for (const Container::Connection& each : connections) {
        if (each.*end == kOutside && ports.emplace(each.tensor, boxes.size()).second)
          boxes.push_back(port);
      }
    };
    addPorts(&Container::Connection::from,
             {.height = entryHeight(), .weight = 0.5, .row = LayoutBox::Row::First});
    container.entryCount = static_cast<int32_t>(boxes.size());
    for (const Container::Child child : container.children) boxes.push_back(boxOf(child));
    const size_t firstExit = boxes.size();
    addPorts(&Container::Connection::to, {.weight = 0.5, .row = LayoutBox::Row::Last});

    for (const auto& [tensor, from, to] : connections) {
      const auto boxAt = [&, port = tensor](int32_t place) {
        return place == kOutside ? ports[port] : container.entryCount + place;
      };
      const bool hasLabel = from != kOutside && container.children[from].isItem;
      container.links.push_back({tensor, boxAt(from), boxAt(to), pinOf(container, from, tensor),
                                 pinOf(container, to, tensor), hasLabel ? labelRoom(tensor) : 0});
    }
    container.layout = layOut(boxes, container.links, stop_);
    for (const auto& [tensor, box] : ports)
      container.pins[tensor] = container.layout.positions[box].x;
    if (container.group != 0) frame(container, firstExit < boxes.size());
  }

  Rect boundsWithLabels(const Container& container) const {
    Rect bounds = container.layout.bounds;
    for (const Anchor& anchor : container.layout.anchors) {
      const Link& link = container.links[anchor.link];
      if (!container.isItem(link.from)) continue;
      const Diagram::Label label{turned(anchor.at), anchor.side, link.net};
      bounds = bounds.united(turned(diagram_.rectOf(label, describeEdge(outline_, link.net))));
    }
    return bounds;
  }

  void frame(Container& container, bool hasExits) {
    const Group& group = outline_.groups()[container.group];
    const Rect inside = boundsWithLabels(container);
    const double before = container.entryCount > 0
                              ? 0
                              : kFramePadding + (isSideways() ? 0 : Diagram::kFrameTitleHeight);
    container.origin.y = before;
    LayoutBox& box = container.outer;
    box = {kFramePadding - inside.x, inside.right() + kFramePadding,
           before + inside.bottom() + (hasExits ? 0 : kFramePadding),
           static_cast<double>(group.size())};
    constexpr double kAroundTitle = 30;
    container.titleWidth = std::min(style_.rowFont.of(group.name), 240.0) + 2;
    if (isSideways()) {
      box.left += Diagram::kFrameTitleHeight - 8;
      container.titleWidth = std::min(container.titleWidth, box.height - kAroundTitle);
      return;
    }
    double firstWire = box.right;
    for (const Point& entry : std::span(container.layout.positions).first(container.entryCount))
      firstWire = std::min(firstWire, entry.x);
    box.left = std::max(box.left, container.titleWidth + kAroundTitle - firstWire);
  }

  void emit(Container& container) {
    const auto placed = [&](Point p) {
      return Point{container.origin.x + p.x, container.origin.y + p.y};
    };
    const Layout layout = std::move(container.layout);
    container.layout.bounds = layout.bounds;
    for (size_t place = 0; place < container.children.size(); ++place) {
      const auto [index, isItem] = container.children[place];
      const Point at = placed(layout.positions[container.entryCount + place]);
      if (isItem) {
        Rect& rect = diagram_.items[index].rect;
        rect = turned(Rect{at.x - rect.width / 2, at.y, rect.width, rect.height});
      } else {
        Container& inner = containers_[index];
        inner.origin = {at.x, at.y + inner.origin.y};
        const LayoutBox& box = inner.outer;
        diagram_.frames.push_back(
            {turned(Rect{at.x - box.left, at.y, box.left + box.right, box.height}), inner.group,
             inner.titleWidth});
      }
    }
    for (const Hop& hop : layout.hops) {
      const Link& link = container.links[hop.link];
      const bool leavesEntry = link.from < container.entryCount &&
                               hop.from.y == layout.positions[link.from].y + entryHeight();
      const auto at = [&](double x, double y) { return turned(placed({x, y})); };
      diagram_.wires.push_back({at(hop.from.x, leavesEntry ? 0 : hop.from.y),
                                at(hop.from.x, hop.bendTop), at(hop.to.x, hop.bendBottom),
                                at(hop.to.x, hop.to.y), link.net,
                                hop.endsAtBox && container.isItem(link.to)});
      if (hop.level) diagram_.wires.back().level = container.origin.y + *hop.level;
    }
    for (const Anchor& anchor : layout.anchors) {
      const Link& link = container.links[anchor.link];
      if (container.isItem(link.from))
        diagram_.labels.push_back({turned(placed(anchor.at)), anchor.side, link.net});
    }
    container.links = {};
  }

  /// An entry is a wire through the frame's title.
  double entryHeight() const { return isSideways() ? 0 : Diagram::kFrameTitleHeight - 8; }

  Diagram& diagram_;
  const Outline& outline_;
  const DiagramStyle& style_;
  std::stop_token stop_;
  /// Each before those inside it.
  std::vector<Container> containers_;
  /// By item.
  std::vector<Place> places_;
};

template <class Part>
RectIndex indexOf(const std::vector<Part>& parts, Flow flow, const auto& rectOf) {
  std::vector<Rect> rects;
  rects.reserve(parts.size());
  for (const Part& part : parts) rects.push_back(std::invoke(rectOf, part));
  return {rects, flow == Flow::Right};
}

}  // namespace

DiagramPtr drawDiagram(OutlinePtr outline, const Folding& folding, const DiagramStyle& style,
                       const std::stop_token& stop) {
  const auto diagram = std::make_shared<Diagram>();
  diagram->outline = std::move(outline);
  diagram->style = style;
  Drawer(*diagram, stop).draw(folding);
  const auto dot = [](Point p) { return Rect{p.x, p.y, 0, 0}; };
  diagram->itemIndex = indexOf(diagram->items, style.flow, &Diagram::Item::rect);
  diagram->frameIndex = indexOf(diagram->frames, style.flow, &Diagram::Frame::rect);
  diagram->wireIndex = indexOf(diagram->wires, style.flow, [&](const Diagram::Wire& wire) {
    return dot(wire.from).united(dot(wire.to));
  });
  diagram->labelIndex = indexOf(diagram->labels, style.flow,
                                [&](const Diagram::Label& label) { return dot(label.at); });
  return diagram;
}

}  // namespace cs

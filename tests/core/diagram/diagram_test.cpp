#include <gmock/gmock.h>

#include <set>

#include "core/diagram/picking.h"
#include "core/ir/convert.h"
#include "tests/core/property.h"
#include "tests/support/model_builder.h"
#include "tests/support/sample_models.h"

namespace cs::test {
namespace {

using testing::ElementsAre;

OutlinePtr outlineOf(const ModelPtr& model) {
  return std::make_shared<Outline>(std::make_shared<ModelFacts>(model), 0);
}

/// Mostly short edges, some long ones and one popular tensor; names that make nested groups, which
/// need not be convex; operators without inputs, with several outputs, and in cycles.
ModelPtr pickGraph() {
  ModelBuilder b;
  std::vector<TensorId> tensors;
  for (int64_t inputs = pick(1, 3); inputs > 0; --inputs) tensors.push_back(b.input(f32({1})));
  std::string folder;
  for (int64_t count = pick(0, 90), index = 0; index < count; ++index) {
    if (pick(0, 4) == 0) folder = fmt::format("g{}/h{}/", pick(0, 3), pick(0, 2));
    Node node{.code = Op::Custom, .customCode = std::string(pick(1, 20), 'x')};
    for (int64_t inputs = pick(0, 3); inputs > 0; --inputs) {
      const int64_t last = std::ssize(tensors) - 1;
      node.inputs.push_back(
          pickFrom({tensors[last], tensors[std::max<int64_t>(last - pick(0, 4), 0)],
                    tensors[pick(0, last)], tensors[0]}));
    }
    if (pick(0, 3) == 0) node.inputs.push_back(b.constant(ramp({2, 2})));
    for (int64_t outputs = pickFrom({1, 1, 1, 1, 3}); outputs > 0; --outputs)
      node.outputs.push_back(
          tensors.emplace_back(b.tensor(f32(pickFrom({Shape{1}, Shape{1, 224, 224, 96}})),
                                        fmt::format("{}n{}", folder, tensors.size()))));
    b.add(node);
  }
  if (pick(0, 9) == 0 && !b.graph().nodes.empty())
    b.graph().nodes[0].inputs.push_back(tensors.back());
  b.output(tensors.back());
  b.output(tensors[pick(0, std::ssize(tensors) - 1)]);
  return b.build();
}

std::vector<Point> pointsAlong(const Diagram::Wire& wire, Flow flow) {
  std::vector<Point> points;
  for (int i = 0; i <= 16; ++i) points.push_back(wire.along(i / 16.0, flow));
  return points;
}

Rect around(Point a, Point b) { return Rect{a.x, a.y, 0, 0}.united({b.x, b.y, 0, 0}); }

void requireNoOverlap(const Diagram& diagram) {
  const std::vector<Group>& groups = diagram.outline->groups();
  for (const Diagram::Item& item : diagram.items) {
    for (const Diagram::Item& other : diagram.items)
      require(&item == &other || !item.rect.meets(other.rect), "two nodes overlap");
    const Rect inside = item.rect.grown(-0.01);
    for (const Diagram::Wire& wire : diagram.wires) {
      require(!inside.meets(around(wire.from, wire.bendStart)) &&
                  !inside.meets(around(wire.bendEnd, wire.to)) &&
                  !inside.meets(around(wire.bendStart, wire.bendEnd)),
              "an edge crosses a node");
    }
    for (const Diagram::Frame& frame : diagram.frames) {
      const bool isMember =
          groups[frame.group].first <= item.card && item.card < groups[frame.group].end;
      require(isMember ? frame.rect.contains({item.rect.x, item.rect.y}) &&
                             frame.rect.contains({item.rect.right(), item.rect.bottom()})
                       : !frame.rect.meets(item.rect),
              "a frame holds other nodes than its group");
    }
  }
}

void requireLabelsClearOfFrames(const Diagram& diagram) {
  for (const Diagram::Label& label : diagram.labels) {
    const Rect rect = diagram.rectOf(label, describeEdge(*diagram.outline, label.tensor)).grown(2);
    for (const Diagram::Frame& frame : diagram.frames) {
      require(!frame.rect.meets(rect) || (frame.rect.contains({rect.x, rect.y}) &&
                                          frame.rect.contains({rect.right(), rect.bottom()})),
              "a label touches a frame");
    }
  }
}

bool runsThrough(const Diagram::Wire& wire, Point point, Flow flow) {
  const std::optional<Diagram::Wire::Run> run = wire.run(flow);
  return run && around(run->first, run->last).grown(0.01).contains(point);
}

/// By its own arrow, or by that of the bus which it joins.
bool arrivesAt(const Rect& reader, const Diagram::Wire& wire, const Diagram& diagram) {
  if (wire.hasArrow) return reader.contains(wire.to);
  return wire.level && std::ranges::any_of(diagram.wires, [&](const Diagram::Wire& next) {
           return next.to != wire.to && runsThrough(next, wire.to, diagram.style.flow) &&
                  arrivesAt(reader, next, diagram);
         });
}

/// Each wire starts at its tensor's source, on another of its wires or on a bus from that source,
/// and each reader gets an arrow.
void requireConnected(const Diagram& diagram) {
  const Outline& outline = *diagram.outline;
  const auto rectOf = [&](int32_t card) {
    return diagram.items[diagram.itemOfCard[card]].rect.grown(0.01);
  };
  for (const Diagram::Wire& wire : diagram.wires) {
    const auto leadsHere = [&](const Diagram::Wire& other) {
      if (&other == &wire) return false;
      if (runsThrough(other, wire.from, diagram.style.flow))
        return rectOf(outline.sourceOf(other.tensor)) == rectOf(outline.sourceOf(wire.tensor));
      return other.tensor == wire.tensor && !other.hasArrow &&
             around(other.bendStart, other.to).grown(0.01).contains(wire.from);
    };
    require(rectOf(outline.sourceOf(wire.tensor)).contains(wire.from) ||
                std::ranges::any_of(diagram.wires, leadsHere),
            "a wire starts nowhere");
  }
  for (NodeId node = 0; const Node& reader : outline.facts().graph(0).nodes) {
    const int32_t card = outline.cardOf(node++);
    for (const TensorId input : reader.inputs) {
      if (outline.sourceOf(input) < 0 ||
          diagram.itemOfCard[outline.sourceOf(input)] >= diagram.itemOfCard[card])
        continue;
      const auto arrives = [&](const Diagram::Wire& wire) {
        return wire.tensor == input && arrivesAt(rectOf(card), wire, diagram);
      };
      require(std::ranges::any_of(diagram.wires, arrives), "an operand has no edge");
    }
  }
}

TEST(Layout, HasNoOverlapsNoEdgeThroughANodeAndNoChance) {
  int64_t frames = 0;
  forAll(300, [&] {
    const ModelPtr model = pickGraph();
    const OutlinePtr outline = outlineOf(model);
    Folding folding = Folding::all(false);
    for (const Group& group : outline->groups()) folding.set(group, pick(0, 3) == 0);
    const DiagramStyle style{.flow = pickFrom({Flow::Down, Flow::Right}),
                             .showsNames = pickBool(),
                             .titleFont = {},
                             .rowFont = {}};
    const DiagramPtr diagram = drawDiagram(outline, folding, style);
    requireNoOverlap(*diagram);
    requireLabelsClearOfFrames(*diagram);
    requireConnected(*diagram);
    const DiagramPtr again = drawDiagram(outlineOf(model), folding, style);
    const auto points = [&](const Diagram::Wire& wire) { return pointsAlong(wire, style.flow); };
    require(std::ranges::equal(diagram->items, again->items, {}, &Diagram::Item::rect,
                               &Diagram::Item::rect) &&
                std::ranges::equal(diagram->wires, again->wires, {}, points, points),
            "two layouts differ");
    frames += std::ssize(diagram->frames);
  });
  EXPECT_GT(frames, 100);
}

TEST(Layout, KeepsTheMainPathStraightThroughGroups) {
  const ModelPtr model = makeTransformer(3);
  const DiagramPtr diagram = drawDiagram(outlineOf(model), Folding::all(false), {});
  std::set<double> columns;
  for (NodeId node = 0; const Node& each : model->graphs[0].nodes) {
    const std::string_view name = nodeName(model->graphs[0], each);
    if (name.find("/k") == std::string_view::npos && name.find("/v") == std::string_view::npos)
      columns.insert(std::round(diagram->itemOf(node).rect.centre().x));
    ++node;
  }
  EXPECT_EQ(columns.size(), 1);
}

TEST(Layout, GrowsLinearlyDespiteATensorThatEveryBlockReads) {
  const auto wiresFor = [](int64_t blocks) {
    return std::ssize(
        drawDiagram(outlineOf(makeTransformer(blocks)), Folding::all(false), {})->wires);
  };
  EXPECT_EQ(wiresFor(40) - wiresFor(30), wiresFor(20) - wiresFor(10));
}

std::vector<std::string> titlesOf(const Diagram& diagram) {
  std::vector<std::string> titles;
  for (const Diagram::Item& item : diagram.items) titles.push_back(diagram.textOf(item).title);
  return titles;
}

TEST(Groups, FollowNamePaths) {
  const OutlinePtr outline = outlineOf(makeTransformer(2));
  Folding folding = Folding::all(true);
  EXPECT_THAT(titlesOf(*drawDiagram(outline, folding, {})),
              ElementsAre("input", "mask", "+ block0", "+ block1", "block1/mlp/residual"));
  std::vector<std::string> names;
  for (const Group& group : std::span(outline->groups()).subspan(1, 8)) names.push_back(group.name);
  EXPECT_THAT(names, ElementsAre("block0", "norm1", "attn", "q", "k", "v", "norm2", "mlp"));
  EXPECT_TRUE(folding.uncover(*outline, outline->cardOf(40)));
  EXPECT_EQ(drawDiagram(outline, folding, {})->items.size(), 3 + 1 + 32);
}

TEST(Groups, StayWholeAroundAResultThatHasAPortsName) {
  Model model = *makeTransformer(2);
  Graph& graph = model.graphs[0];
  const TensorId port = graph.nodes[20].output();
  graph.tensors[port].name = "cache";
  graph.outputs.push_back(port);
  const OutlinePtr outline = outlineOf(std::make_shared<Model>(model));
  EXPECT_EQ(std::ranges::count(outline->groups(), "block0", &Group::name), 1);
}

TEST(Groups, FindRepeatedLayersWithoutNamesAlsoIfTheFirstDiffers) {
  Model model = *makeTransformer(32, false);
  for (const bool firstDiffers : {false, true}) {
    if (firstDiffers) model.graphs[0].nodes[15].code = Op::Div;
    const OutlinePtr outline = outlineOf(std::make_shared<Model>(model));
    const DiagramPtr diagram = drawDiagram(outline, Folding::initial(*outline), {});
    ASSERT_EQ(diagram->items.size(), 3 + 32);
    for (NodeId node = 0; node < 32 * 32; ++node)
      ASSERT_EQ(diagram->itemOf(node).group, 1 + node / 32);
  }
}

TEST(Cards, HoldWeightsAndTheOperatorsThatDecodeThem) {
  ModelBuilder b;
  const TensorId half = b.constant(cast(ramp({3, 2}), DType::Float16));
  const TensorId weights = b.op(Op::Dequantize, {half}, {}, f32({3, 2}));
  const TensorId x = b.input(f32({1, 2}));
  b.output(
      b.op(Op::FullyConnected, {x, weights}, Options::of(FullyConnectedOptions{Activation::Relu})));
  const DiagramPtr diagram = drawDiagram(outlineOf(b.build()), Folding::all(false), {});
  ASSERT_EQ(diagram->items.size(), 3);
  const Diagram::Item& card = diagram->itemOf(0);
  const CardText text = diagram->textOf(card);
  EXPECT_EQ(
      text.title + " " + text.rows.at(0).label + " " + text.rows.at(0).text + " " + text.activation,
      "FULLY_CONNECTED weights 3×2 from float16 RELU");
  const double centre = card.rect.centre().x;
  EXPECT_EQ(pickAt(*diagram, {centre, card.rect.y + 5}, 3), (Pick{Pick::Kind::Operator, 1, 1}));
  EXPECT_EQ(pickAt(*diagram, {centre, card.rect.y + CardText::rowTop(0) + 5}, 3),
            (Pick{Pick::Kind::Tensor, weights, 1}));
  EXPECT_EQ(pickAt(*diagram, {centre + 2, card.rect.y - 15}, 3), (Pick{Pick::Kind::Tensor, x}));
  EXPECT_EQ(pickAt(*diagram, {centre + 9, card.rect.y - 15}, 3), Pick());
}

TEST(Buses, LeadFromATensorToEachReaderAndKeepTheViewOfAWideGraphSmall) {
  for (const Flow flow : {Flow::Down, Flow::Right}) {
    DiagramStyle style{};
    style.flow = flow;
    const DiagramPtr diagram = drawDiagram(outlineOf(makeFan(500)), Folding::all(false), style);
    const TensorId input = diagram->outline->facts().graph(0).inputs[0];
    const Rect source = diagram->items[0].rect;
    int64_t met = 0;
    diagram->wireIndex.forEachIn(source.grown(500), [&](int32_t) { ++met; });
    EXPECT_LT(met, 60);

    const auto wire = std::ranges::find_if(diagram->wires, [&](const Diagram::Wire& each) {
      return each.tensor == input && each.level;
    });
    ASSERT_NE(wire, diagram->wires.end());
    const double level = wire->level.value_or(0);
    const Rect& all = diagram->bounds;
    for (int step = 10; step < 990; ++step) {
      const Point at = flow == Flow::Down ? Point{all.x + all.width * step / 1000, level}
                                          : Point{level, all.y + all.height * step / 1000};
      ASSERT_EQ(pickAt(*diagram, at, 6), (Pick{Pick::Kind::Tensor, input})) << step;
    }
    EXPECT_EQ(std::ranges::count_if(
                  diagram->wires,
                  [&](const Diagram::Wire& each) { return each.tensor == input && each.hasArrow; }),
              500);
  }
}

}  // namespace
}  // namespace cs::test

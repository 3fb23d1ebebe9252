#include <QFontMetricsF>
#include <QPainter>

#include "widgets/graph/scene.h"
#include "widgets/graph/wire_batch.h"
#include "widgets/text.h"

namespace cs {

Scene::WireLook Scene::lookOf(TensorId tensor) const {
  const Topology& topology = outline_.facts().topology(outline_.graph());
  const NodeId producer = topology.producer(tensor);
  if (tensor == marks_.selectedTensor) return WireLook::Selected;
  if (!marks_.isLit.empty()) {
    const std::span<const NodeId> readers = topology.readers(tensor);
    const auto isLit = [&](NodeId node) { return isSet(marks_.isLit, node); };
    // A tensor with thousands of readers has as many wires.
    constexpr size_t kMostAsked = 8;
    const bool isRead =
        readers.empty() ||
        std::ranges::any_of(readers.first(std::min(readers.size(), kMostAsked)), isLit);
    if (!isRead || (producer != kNoNode && !isLit(producer))) return WireLook::Faded;
  }
  if (std::ranges::count(marks_.edited, tensor) > 0) return WireLook::Edited;
  const bool hasValue =
      producer == kNoNode ? !marks_.hasRun.empty() : isSet(marks_.hasRun, producer);
  return hasValue ? WireLook::Computed : WireLook::Plain;
}

QColor Scene::colourOf(WireLook look) const {
  switch (look) {
    case WireLook::Faded: return blend(theme_.canvas, theme_.edge, 0.3);
    case WireLook::Plain: return theme_.edge;
    case WireLook::Computed: return theme_.success;
    case WireLook::Edited: return theme_.warning;
    case WireLook::Selected: return theme_.accent;
  }
  return {};
}

void Scene::paintWires(QPainter& painter) const {
  std::vector batches(static_cast<size_t>(WireLook::Selected) + 1,
                      WireBatch(camera_, diagram_.style.flow, camera_.zoom >= kLeastZoomForCurves));
  diagram_.wireIndex.forEachIn(region_.grown(4), [&](int32_t index) {
    const Diagram::Wire& wire = diagram_.wires[index];
    batches[static_cast<size_t>(lookOf(wire.tensor))].add(wire);
  });
  for (size_t index = 0; index < batches.size(); ++index) {
    const auto look = static_cast<WireLook>(index);
    batches[index].paint(painter, colourOf(look),
                         look >= WireLook::Edited     ? 2.2
                         : look == WireLook::Computed ? 1.6
                                                      : 1.2);
  }
}

void Scene::paintLabels(QPainter& painter) const {
  constexpr double kLongestLabel = 220;
  QFont font = rowFont_;
  font.setPixelSize(10);
  painter.setFont(font);
  std::vector<QRectF> taken;
  diagram_.labelIndex.forEachIn(region_.grown(kLongestLabel), [&](int32_t index) {
    const Diagram::Label& label = diagram_.labels[index];
    const WireLook look = lookOf(label.tensor);
    const std::string text =
        describeEdge(outline_, label.tensor) + (look == WireLook::Edited ? " edited" : "");
    const QRectF rect = local(diagram_.rectOf(label, text));
    // Labels come in order along the flow, so only the last few can be in the way.
    const std::span recent = std::span(taken).last(std::min<size_t>(taken.size(), 16));
    if (look == WireLook::Faded ||
        std::ranges::any_of(recent, [&](const QRectF& other) { return other.intersects(rect); }))
      return;
    taken.push_back(rect);
    if (label.side == 0) painter.fillRect(rect.adjusted(0, 1, 0, -1), theme_.canvas);
    painter.setPen(look >= WireLook::Edited ? colourOf(look) : theme_.faintText);
    painter.drawText(rect.bottomLeft() + QPointF(2, -3.5), toQt(text));
  });
}

}  // namespace cs

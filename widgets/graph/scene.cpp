#include "widgets/graph/scene.h"

#include <QFontMetricsF>
#include <QGuiApplication>
#include <QPainter>
#include <cmath>

#include "widgets/text.h"

namespace cs {
namespace {

QFont fontOf(int pixels, QFont::Weight weight) {
  QFont font = QGuiApplication::font();
  font.setPixelSize(pixels);
  font.setWeight(weight);
  // So that text is as wide as it was measured, at any zoom.
  font.setHintingPreference(QFont::PreferNoHinting);
  font.setKerning(false);
  return font;
}

FontWidths widthsOf(const QFont& font) {
  const QFontMetricsF metrics(font);
  FontWidths widths;
  for (char16_t code = ' '; code <= '~'; ++code)
    widths.ascii[code] = static_cast<float>(metrics.horizontalAdvance(QChar(code)));
  widths.narrow = static_cast<float>(metrics.horizontalAdvance(u'×'));
  widths.wide = static_cast<float>(font.pixelSize());
  return widths;
}

}  // namespace

QFont cardTitleFont() { return fontOf(12, QFont::DemiBold); }
QFont cardRowFont() { return fontOf(11, QFont::Normal); }

DiagramStyle makeDiagramStyle() {
  return {.titleFont = widthsOf(cardTitleFont()), .rowFont = widthsOf(cardRowFont())};
}

QColor colourOfValue(const Colouring& colouring, double value, const Theme& theme) {
  if (std::isnan(value)) return blend(theme.card, theme.border, 0.5);
  if (colouring.isScale()) return theme.heat(colouring.shareOf(value));
  const auto kind = static_cast<int>(value);
  return colouring.isByCategory ? theme.category(static_cast<Category>(kind)) : theme.series(kind);
}

Scene::Scene(const Diagram& diagram, const Marks& marks, const Theme& theme, const Camera& camera)
    : diagram_(diagram),
      outline_(*diagram.outline),
      marks_(marks),
      theme_(theme),
      camera_(camera),
      region_(camera.region()) {}

void Scene::paint(QPainter& painter) const {
  const double zoom = camera_.zoom;
  painter.save();
  painter.scale(zoom, zoom);
  painter.setRenderHint(QPainter::Antialiasing, zoom >= kLeastZoomForCurves);
  // Further out, wires are left out only where they are too many to draw in a frame.
  constexpr size_t kFewWires = 5000;
  if (zoom >= kLeastZoomForWires || diagram_.wires.size() <= kFewWires) {
    paintFrames(painter);
    paintWires(painter);
  }
  if (zoom >= kLeastZoomForRows) paintLabels(painter);
  if (zoom >= kLeastZoomForTitles) {
    paintFrameTitles(painter);
    constexpr double kRoomForBadges = 90;
    diagram_.itemIndex.forEachIn(region_.grown(kRoomForBadges),
                                 [&](int32_t item) { paintItem(painter, diagram_.items[item]); });
  }
  painter.restore();
  painter.save();
  if (zoom < kLeastZoomForTitles) paintBands(painter);
  paintRunMarks(painter);
  painter.restore();
}

void Scene::paintFrames(QPainter& painter) const {
  std::vector<int32_t> frames;
  diagram_.frameIndex.forEachIn(region_, [&](int32_t frame) { frames.push_back(frame); });
  std::ranges::sort(frames);
  const bool isRounded = camera_.zoom >= kLeastZoomForTitles;
  const QRectF reach = local(region_.grown(20 / camera_.zoom));
  for (const int32_t index : frames) {
    const Diagram::Frame& frame = diagram_.frames[index];
    const int depth = outline_.groups()[frame.group].depth;
    const QColor fill = blend(theme_.canvas, theme_.edge, depth % 2 == 1 ? 0.075 : 0.02);
    const QRectF rect = local(frame.rect) & reach;
    painter.setPen(QPen(blend(theme_.canvas, theme_.border, 0.75), 0));
    painter.setBrush(fill);
    if (isRounded) {
      painter.drawRoundedRect(rect, 9, 9);
    } else {
      painter.drawRect(rect);
    }
  }
}

void Scene::paintFrameTitles(QPainter& painter) const {
  painter.setFont(rowFont_);
  painter.setPen(theme_.faintText);
  const QFontMetricsF metrics(rowFont_);
  diagram_.frameIndex.forEachIn(region_, [&](int32_t index) {
    const Diagram::Frame& frame = diagram_.frames[index];
    if (frame.rect.y + Diagram::kFrameTitleHeight < region_.y) return;
    const QString name = metrics.elidedText(toQt(outline_.groups()[frame.group].name),
                                            Qt::ElideLeft, frame.titleWidth);
    painter.drawText(local(Point{frame.rect.x + 9, frame.rect.y + 15}), "− " + name);
  });
}

void Scene::paintBands(QPainter& painter) const {
  painter.setRenderHint(QPainter::Antialiasing, false);
  const QRectF surface(QPointF(-4, -4), camera_.size + QSizeF(8, 8));
  const auto fill = [&](const Rect& rect, const QColor& colour, double border) {
    QRectF shown = camera_.toScreen(rect);
    shown.setSize(shown.size().expandedTo({1.5, 1.5}));
    painter.fillRect(shown.adjusted(-border, -border, border, border) & surface, colour);
  };
  diagram_.itemIndex.forEachBand(region_, 2 / camera_.zoom, [&](const Rect& band, int32_t index) {
    const Diagram::Item& item = diagram_.items[index];
    if (isSelected(item)) fill(band, theme_.accent, 2);
    const QColor colour = isTerminal(item) ? theme_.edge : colourOf(item);
    fill(band, isFaded(item) ? blend(theme_.canvas, colour, 0.22) : colour, 0);
  });
  for (const auto& [node, colour] : marks_.rings) {
    if (diagram_.itemOf(node).rect.meets(region_)) fill(diagram_.itemOf(node).rect, colour, 1);
  }
}

void Scene::paintRunMarks(QPainter& painter) const {
  painter.setRenderHint(QPainter::Antialiasing);
  const double scale = std::clamp(camera_.zoom, 0.6, 2.0);
  const auto gutterOf = [&](const Rect& rect) {
    return camera_.toScreen(Point{rect.x, rect.y + CardText::kTitleHeight / 2});
  };
  for (const auto& [node, isEnabled] : marks_.breakpoints) {
    const Rect& rect = diagram_.itemOf(node).rect;
    if (!rect.meets(region_)) continue;
    const QPointF centre = gutterOf(rect) - QPointF(2 * scale, 0);
    // The halo sets it off from a card of its own colour.
    painter.setPen(QPen(theme_.text, scale));
    painter.setBrush(Qt::white);
    painter.drawEllipse(centre, 8 * scale, 8 * scale);
    painter.setPen(QPen(theme_.error, 1.5 * scale));
    painter.setBrush(isEnabled ? theme_.error : Qt::white);
    painter.drawEllipse(centre, 4.5 * scale, 4.5 * scale);
  }
  if (marks_.current == kNoNode || !diagram_.itemOf(marks_.current).rect.meets(region_)) return;
  const QPointF tip = gutterOf(diagram_.itemOf(marks_.current).rect) - QPointF(11 * scale, 0);
  painter.setPen(QPen(theme_.canvas, 1));
  painter.setBrush(marks_.hasFailed ? theme_.error : theme_.current);
  painter.drawPolygon(
      QPolygonF{tip, tip + scale * QPointF(-13, -8), tip + scale * QPointF(-13, 8)});
}

bool Scene::anyOf(const Diagram::Item& item, const std::vector<bool>& flags) const {
  if (flags.empty() || isTerminal(item)) return false;
  return std::ranges::any_of(diagram_.cardsOf(item),
                             [&](const Card& card) { return isSet(flags, card.id); });
}

bool Scene::isTerminal(const Diagram::Item& item) const {
  return outline_.cards()[item.card].kind != Card::Kind::Operator;
}

bool Scene::isFaded(const Diagram::Item& item) const {
  return !marks_.isLit.empty() && !anyOf(item, marks_.isLit) && !isSelected(item);
}

bool Scene::isSelected(const Diagram::Item& item) const {
  return isTerminal(item) ? outline_.cards()[item.card].id == marks_.selectedTensor
                          : anyOf(item, marks_.isSelected);
}

double Scene::valueOf(const Diagram::Item& item) const {
  double largest = NAN;
  for (const Card& card : diagram_.cardsOf(item))
    largest = std::fmax(largest, marks_.colouring->valueOf({outline_.graph(), card.id}));
  return largest;
}

QColor Scene::colourOf(NodeId node) const {
  const NodeRef ref{outline_.graph(), node};
  if (marks_.colouring)
    return colourOfValue(*marks_.colouring, marks_.colouring->valueOf(ref), theme_);
  return theme_.category(operatorOf(outline_.facts().node(ref)).category);
}

QColor Scene::colourOf(const Diagram::Item& item) const {
  if (isTerminal(item)) return blend(theme_.card, theme_.border, 0.3);
  if (item.group == 0) return colourOf(outline_.cards()[item.card].id);
  if (marks_.colouring && marks_.colouring->isScale())
    return colourOfValue(*marks_.colouring, valueOf(item), theme_);
  return blend(theme_.card, theme_.edge, 0.3);
}

}  // namespace cs

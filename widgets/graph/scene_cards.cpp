#include <QPainter>
#include <QPainterPath>
#include <cmath>

#include "widgets/graph/scene.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr double kRadius = 5;

/// The top or bottom `height` of a rounded card.
void fillEnd(QPainter& painter, const QRectF& card, double height, Qt::Edge edge,
             const QColor& colour) {
  const bool isTop = edge == Qt::TopEdge;
  const QRectF end(card.x(), isTop ? card.y() : card.bottom() - height, card.width(), height);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  painter.drawRoundedRect(end, kRadius, kRadius);
  if (height < card.height())
    painter.drawRect(end.adjusted(0, isTop ? kRadius : 0, 0, isTop ? 0 : -kRadius));
}

QRectF rowRect(const QRectF& card, size_t row) {
  return {card.x(), card.y() + CardText::rowTop(row), card.width(), CardText::kRowHeight};
}

}  // namespace

void Scene::paintItem(QPainter& painter, const Diagram::Item& item) const {
  const CardText text = diagram_.textOf(item);
  const int32_t index = diagram_.itemOfCard[item.card];
  const auto holds = [&](NodeId node) {
    return diagram_.itemOfCard[outline_.cardOf(node)] == index;
  };
  const bool isCurrent = marks_.current != kNoNode && holds(marks_.current);
  painter.setOpacity(isFaded(item) && !isCurrent ? 0.28 : 1);
  if (isCurrent)
    paintRing(painter, item, marks_.hasFailed ? theme_.error : theme_.current,
              isSelected(item) ? 5.5 : 2.5);
  if (isSelected(item)) paintRing(painter, item, theme_.accent, 2.5);
  for (const Card& card : diagram_.cardsOf(item)) {
    if (marks_.rings.empty() || isTerminal(item)) break;
    const auto ring = marks_.rings.find(card.id);
    if (ring == marks_.rings.end()) continue;
    paintRing(painter, item, ring->second, isSelected(item) ? 5.5 : 2.5);
    break;
  }
  paintBody(painter, item, text);
  paintText(painter, item, text);
  painter.setOpacity(1);
}

void Scene::paintRing(QPainter& painter, const Diagram::Item& item, const QColor& colour,
                      double gap) const {
  const double radius = gap + (isTerminal(item) ? item.rect.height / 2 : kRadius);
  painter.setPen(QPen(colour, 2.4));
  painter.setBrush(Qt::NoBrush);
  painter.drawRoundedRect(local(item.rect.grown(gap)), radius, radius);
}

void Scene::paintBody(QPainter& painter, const Diagram::Item& item, const CardText& text) const {
  const QRectF rect = local(item.rect);
  const QRectF inner = rect.adjusted(0.5, 0.5, -0.5, -0.5);
  painter.setPen(QPen(isTerminal(item) ? theme_.edge : theme_.border, 1));
  if (isTerminal(item)) {
    painter.setBrush(colourOf(item));
    painter.drawRoundedRect(inner, inner.height() / 2, inner.height() / 2);
    return;
  }
  painter.setBrush(theme_.card);
  // A folded group looks like a stack of cards.
  if (item.group != 0) painter.drawRoundedRect(inner.translated(3, 3), kRadius, kRadius);
  painter.drawRoundedRect(inner, kRadius, kRadius);
  fillEnd(painter, rect, CardText::kTitleHeight, Qt::TopEdge, colourOf(item));
  if (item.group != 0) paintContentsStrip(painter, item);
  if (!text.activation.empty()) {
    fillEnd(painter, inner.adjusted(0.5, 0, -0.5, -0.5), CardText::kActivationHeight - 1,
            Qt::BottomEdge,
            blend(theme_.card, theme_.category(Category::Activation), theme_.isDark ? 0.4 : 0.16));
  }
  if (std::ranges::count(text.rows, CardRow::Kind::Problem, &CardRow::kind) > 0) {
    painter.setPen(QPen(theme_.error, 2, Qt::DashLine));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(rect, kRadius, kRadius);
  }
}

void Scene::paintContentsStrip(QPainter& painter, const Diagram::Item& item) const {
  constexpr int32_t kMostStripes = 32;
  const Group& group = outline_.groups()[item.group];
  const int32_t stripes = std::min(group.size(), kMostStripes);
  const QRectF rect = local(item.rect);
  const double width = rect.width() / stripes;
  for (int32_t stripe = 0; stripe < stripes; ++stripe) {
    const int64_t card = group.first + int64_t{stripe} * group.size() / stripes;
    painter.fillRect(QRectF(rect.x() + stripe * width, rect.y() + CardText::kTitleHeight - 1,
                            width + (stripe + 1 < stripes ? 0.5 : 0), 3.5),
                     colourOf(outline_.cards()[card].id));
  }
}

void Scene::paintText(QPainter& painter, const Diagram::Item& item, const CardText& text) const {
  const QRectF rect = local(item.rect);
  const QColor background = colourOf(item);
  const double baseline = rect.y() + 16.3;
  painter.setFont(titleFont_);
  painter.setPen(textOn(background));
  painter.drawText(QPointF(rect.x() + CardText::kPadding, baseline), toQt(text.title));
  if (camera_.zoom < kLeastZoomForRows) return;

  painter.setFont(rowFont_);
  painter.setPen(blend(background, textOn(background), 0.68));
  painter.drawText(
      QPointF(rect.right() - CardText::kPadding - diagram_.style.rowFont.of(text.note), baseline),
      toQt(text.note));
  paintRows(painter, rect, text);
  painter.setPen(
      blend(theme_.text, theme_.category(Category::Activation), theme_.isDark ? 0.15 : 0.7));
  painter.drawText(QPointF(rect.x() + CardText::kPadding, rect.bottom() - 5.3),
                   toQt(text.activation));

  if (!marks_.colouring || !marks_.colouring->isScale() || isTerminal(item)) return;
  const double value = valueOf(item);
  if (std::isnan(value) || (value == 0 && marks_.colouring->total)) return;
  const std::string badge = (item.group != 0 ? "≤ " : "") + marks_.colouring->format(value);
  painter.setPen(theme_.text);
  // Wires arrive around the middle.
  const double left =
      std::max(rect.right() - diagram_.style.rowFont.of(badge), rect.center().x() + 24);
  painter.drawText(QPointF(left, rect.y() - 5), toQt(badge));
}

void Scene::paintRows(QPainter& painter, const QRectF& rect, const CardText& text) const {
  const Topology& topology = outline_.facts().topology(outline_.graph());
  for (size_t index = 0; index < text.rows.size(); ++index) {
    const CardRow& row = text.rows[index];
    const QRectF line = rowRect(rect, index);
    const auto tint = [&](const QColor& colour) {
      painter.fillRect(line.adjusted(1, 0, -1, 0), blend(theme_.card, colour, 0.22));
    };
    QColor colour = theme_.text;
    if (row.kind == CardRow::Kind::Variable) tint(theme_.category(Category::Recurrent));
    if (row.kind == CardRow::Kind::Subgraph) {
      colour = theme_.accent;
    } else if (row.kind == CardRow::Kind::Problem) {
      colour = theme_.error;
    } else if (row.id >= 0) {
      const NodeId decoder = topology.producer(row.id);
      if (std::ranges::count(marks_.edited, row.id) > 0) colour = theme_.warning;
      if (decoder != kNoNode && decoder == marks_.current) tint(theme_.current);
      if (row.id == marks_.selectedTensor || isSet(marks_.isSelected, decoder)) tint(theme_.accent);
    }
    painter.setPen(row.kind == CardRow::Kind::Problem ? colour : theme_.faintText);
    painter.drawText(QPointF(line.x() + CardText::kPadding, line.y() + 12), toQt(row.label));
    painter.setPen(colour);
    painter.drawText(
        QPointF(line.right() - CardText::kPadding - diagram_.style.rowFont.of(row.text),
                line.y() + 12),
        toQt(row.text));
  }
}

}  // namespace cs

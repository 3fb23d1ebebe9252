#include "widgets/passes/sketch_view.h"

#include <QPainter>
#include <QPainterPath>

#include "core/ops/registry.h"
#include "core/passes/pattern.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr double kGap = 9;
constexpr double kPadding = 6;
constexpr double kArrowRoom = 22;
/// Below this, the two graphs go one above the other.
constexpr double kLeastScale = 0.85;

QFont sketchFont(QFont font) {
  font.setPixelSize(10);
  return font;
}

bool isConstant(const Term& term) {
  return term.kind == Term::Kind::Constant || term.kind == Term::Kind::Number;
}

QString constantText(const Term& term) {
  return term.name == "..." ? "constants"
                            : toQt(term.kind == Term::Kind::Number ? term.text : term.name);
}

}  // namespace

/// Boxes in rows, each below its operands. Constants are a second line in their operator's box.
class SketchView::Sketch {
 public:
  Sketch(std::string_view pattern, const QFont& font) {
    add(parsePattern(pattern));
    const QFontMetricsF metrics(font);
    rowWidths_.resize(boxes_.back().row + 1, -kGap);
    std::vector<double> heights(rowWidths_.size());
    for (Box& box : boxes_) {
      const QSizeF text = metrics.size(0, box.text);
      box.rect = {rowWidths_[box.row] + kGap, 0, text.width() + 2 * kPadding, text.height() + 3};
      rowWidths_[box.row] = box.rect.right();
      heights[box.row] = std::max(heights[box.row], box.rect.height() + kGap);
    }
    std::vector<double> tops{0};
    for (const double height : heights) tops.push_back(tops.back() + height);
    for (Box& box : boxes_) box.rect.translate(-rowWidths_[box.row] / 2, tops[box.row]);
    for (const Box& box : boxes_) {
      bounds_ |= box.rect;
      for (const size_t operand : box.operands) addWire(boxes_[operand], box);
    }
    if (!wires_.isEmpty()) bounds_ |= wires_.boundingRect();
  }

  QSizeF size() const { return bounds_.size(); }

  void paint(QPainter& painter, QPointF topLeft, const Theme& theme) const {
    painter.save();
    painter.translate(topLeft - bounds_.topLeft());
    painter.strokePath(wires_, QPen(theme.edge, 1.2));
    for (const Box& box : boxes_) {
      const QColor fill = box.category ? theme.category(*box.category) : theme.card;
      const double radius = box.category ? 3 : box.rect.height() / 2;
      painter.setPen(box.category ? fill : theme.border);
      painter.setBrush(fill);
      painter.drawRoundedRect(box.rect, radius, radius);
      painter.setPen(box.category ? textOn(fill) : theme.text);
      painter.drawText(box.rect, Qt::AlignCenter, box.text);
    }
    painter.restore();
  }

 private:
  struct Box {
    QString text;
    /// Absent for a tensor.
    std::optional<Category> category{};
    std::vector<size_t> operands{};
    size_t row = 0;
    QRectF rect{};
  };

  size_t add(const Term& term) {
    if (const auto known = named_.find(term.name); known != named_.end()) return known->second;
    size_t index = 0;
    if (term.kind == Term::Kind::Choice) {
      index = add(term.parts[0]);
    } else {
      Box box = term.kind == Term::Kind::Operator ? operatorBox(term) : Box{constantText(term)};
      boxes_.push_back(std::move(box));
      index = boxes_.size() - 1;
    }
    if (!term.name.empty()) named_[term.name] = index;
    return index;
  }

  Box operatorBox(const Term& term) {
    Box box{"any operator", Category::Other};
    if (!term.operators.empty()) {
      const auto& [code, customCode] = term.operators[0];
      box.text = toQt(term.text.substr(0, term.text.find('|')));
      box.category = operatorOf({.code = code, .customCode = std::string(customCode)}).category;
    }
    QStringList constants;
    for (const Term& part : term.parts) {
      if (isConstant(part)) {
        constants << constantText(part);
      } else {
        box.operands.push_back(add(part));
        box.row = std::max(box.row, boxes_[box.operands.back()].row + 1);
      }
    }
    if (!constants.isEmpty()) box.text += '\n' + constants.join(", ");
    return box;
  }

  /// A wire that skips rows goes round them.
  void addWire(const Box& from, const Box& to) {
    const QPointF start(from.rect.center().x(), from.rect.bottom());
    const QPointF end(to.rect.center().x(), to.rect.top());
    wires_.moveTo(start);
    if (to.row == from.row + 1) {
      wires_.lineTo(end);
      return;
    }
    const double widest =
        *std::max_element(rowWidths_.begin() + from.row + 1, rowWidths_.begin() + to.row);
    const double side = (widest / 2 + 5) * (start.x() + end.x() > 0 ? 1 : -1);
    wires_.cubicTo({start.x(), start.y() + kGap / 2}, {side, start.y()}, {side, start.y() + kGap});
    wires_.lineTo(side, end.y() - kGap);
    wires_.cubicTo({side, end.y()}, {end.x(), end.y() - kGap / 2}, end);
  }

  std::vector<Box> boxes_;
  std::map<std::string_view, size_t> named_;
  std::vector<double> rowWidths_;
  QPainterPath wires_;
  QRectF bounds_;
};

struct SketchView::Arrangement {
  bool isStacked;
  QSizeF size;
  double scale;
};

SketchView::SketchView() {
  QSizePolicy policy(QSizePolicy::Preferred, QSizePolicy::Preferred);
  policy.setHeightForWidth(true);
  setSizePolicy(policy);
}

SketchView::~SketchView() = default;

void SketchView::setSketches(std::string_view before, std::string_view after) {
  if (after.empty()) after = "?";
  sketches_ = {{before, sketchFont(font())}, {after, sketchFont(font())}};
  setAccessibleName(QString("%1 becomes %2").arg(toQt(before), toQt(after)));
  updateGeometry();
  update();
}

SketchView::Arrangement SketchView::arrange(int width) const {
  const QSizeF a = sketches_[0].size();
  const QSizeF b = sketches_[1].size();
  const double room = std::max(width - 2 * kPadding, 1.0);
  const QSizeF beside(a.width() + kArrowRoom + b.width(), std::max(a.height(), b.height()));
  const bool isStacked = room / beside.width() < kLeastScale;
  const QSizeF size =
      isStacked ? QSizeF(std::max(a.width(), b.width()), a.height() + kArrowRoom + b.height())
                : beside;
  return {isStacked, size, std::min(1.0, room / size.width())};
}

int SketchView::heightForWidth(int width) const {
  if (sketches_.empty()) return 0;
  const Arrangement arrangement = arrange(width);
  return qCeil(arrangement.size.height() * arrangement.scale + 2 * kPadding);
}

void SketchView::paintEvent(QPaintEvent*) {
  if (sketches_.empty()) return;
  const Theme& theme = Theme::of(palette());
  const auto [isStacked, size, scale] = arrange(width());
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme.canvas);
  painter.drawRoundedRect(rect(), 4, 4);
  painter.translate(QRectF(rect()).center());
  painter.scale(scale, scale);
  painter.setFont(sketchFont(font()));

  const QSizeF a = sketches_[0].size();
  const QSizeF b = sketches_[1].size();
  const double start = -(isStacked ? size.height() : size.width()) / 2;
  const double arrow = start + (isStacked ? a.height() : a.width());
  const auto corner = [&](double along, QSizeF own) {
    return isStacked ? QPointF(-own.width() / 2, along) : QPointF(along, -own.height() / 2);
  };
  sketches_[0].paint(painter, corner(start, a), theme);
  sketches_[1].paint(painter, corner(arrow + kArrowRoom, b), theme);
  if (isStacked) painter.rotate(90);
  const double middle = arrow + kArrowRoom / 2;
  painter.setBrush(theme.faintText);
  painter.drawPolygon(QPolygonF({{middle - 4, -5}, {middle + 5, 0}, {middle - 4, 5}}));
}

}  // namespace cs

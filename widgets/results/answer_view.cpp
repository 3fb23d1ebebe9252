#include "widgets/results/answer_view.h"

#include <QPainter>

#include "core/compute/real_reader.h"
#include "core/diagnose/evaluate/input_picture.h"
#include "core/ir/convert.h"
#include "widgets/results/curve.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr double kGap = 8;
/// A keypoint with a lower score is drawn hollow.
constexpr float kSureKeypoint = 0.3F;

/// Marks lie on photos, whatever the theme.
QColor colourOf(int64_t kind) { return Theme::dark().series(static_cast<int>(kind % 1000)); }

QImage overlayOf(const Prediction& prediction, ResultForm form) {
  if (form == ResultForm::Picture) return imageOf(prediction.values);
  if (!prediction.mask) return {};
  const Shape& shape = prediction.mask.shape();
  QImage image(static_cast<int>(shape[1]), static_cast<int>(shape[0]), QImage::Format_ARGB32);
  auto* pixel = reinterpret_cast<QRgb*>(image.bits());
  for (const int32_t kind : prediction.mask.as<int32_t>())
    *pixel++ = kind <= 0 ? qRgba(0, 0, 0, 110)
                         : (colourOf(kind - 1).rgb() & RGB_MASK) | qRgba(0, 0, 0, 120);
  return image;
}

QRectF fitted(QSizeF size, const QRectF& room) {
  size.scale(room.size(), Qt::KeepAspectRatio);
  return {{room.center().x() - size.width() / 2, room.top()}, size};
}

/// Small pictures show their pixels.
void paintImage(QPainter& painter, const QRectF& frame, const QImage& image) {
  painter.setRenderHint(QPainter::SmoothPixmapTransform, frame.width() < 3.0 * image.width());
  painter.drawImage(frame, image);
}

float scoreOf(const OutputMeaning& meaning, const Prediction& prediction, int64_t index) {
  const auto listed = std::ranges::find(prediction.classes, index, &ClassScore::index);
  if (listed != prediction.classes.end()) return listed->score;
  return meaning.classCount > 0 && index < prediction.values.count()
             ? prediction.values.as<float>()[index]
             : 0;
}

struct Bar {
  QString name;
  /// The model's, and then the reference's.
  std::vector<float> numbers;
  bool isTrue = false;
};

std::vector<Bar> barsOf(const RecordResults& results) {
  const OutputMeaning& meaning = results.meaning;
  const bool isClasses = meaning.form == ResultForm::Classes;
  Ints indices;
  for (const ClassScore& each : results.own.classes) indices.push_back(each.index);
  for (const std::optional<Prediction>& other : {results.reference, results.truth}) {
    if (other && !other->classes.empty() &&
        std::ranges::count(indices, other->classes[0].index) == 0)
      indices.push_back(other->classes[0].index);
  }
  while (!isClasses && std::ssize(indices) < results.own.values.count())
    indices.push_back(std::ssize(indices));
  std::vector<Bar> bars;
  for (const int64_t index : indices) {
    Bar& bar = bars.emplace_back(Bar{
        isClasses ? toQt(printable(meaning.nameOfClass(index))) : QString("[%1]").arg(index), {}});
    const auto add = [&](const Prediction& prediction) {
      bar.numbers.push_back(isClasses ? scoreOf(meaning, prediction, index)
                            : index < prediction.values.count()
                                ? prediction.values.as<float>()[index]
                                : NAN);
    };
    add(results.own);
    if (results.reference) add(*results.reference);
    bar.isTrue = isClasses && results.truth && results.truth->classes[0].index == index;
  }
  return bars;
}

}  // namespace

QImage imageOf(const Value& tensor, bool isBgr) {
  const Value rgb = rgbOf(tensor, isBgr);
  if (!rgb) return {};
  const int width = static_cast<int>(rgb.shape()[1]);
  return QImage(rgb.as<uint8_t>().data(), width, static_cast<int>(rgb.shape()[0]),
                qsizetype{3} * width, QImage::Format_RGB888)
      .copy();
}

AnswerView::Content::Content(RecordResults answers, bool isBgr)
    : results(std::move(answers)), own(overlayOf(results.own, results.meaning.form)) {
  const InputRecord& record = results.record;
  if (results.meaning.picture) input = imageOf(record.values[*results.meaning.picture], isBgr);
  if (results.reference) reference = overlayOf(*results.reference, results.meaning.form);
  constexpr int64_t kShortestWaveform = 256;
  for (const Value& value : record.values) {
    const bool isLong =
        value.count() >= kShortestWaveform && std::ranges::count(value.shape(), value.count()) == 1;
    if (!waveform && input.isNull() && isLong && holdsReals(value.type()))
      waveform = dequantize(value);
  }
}

AnswerView::AnswerView() {
  setObjectName("answerView");
  setMinimumHeight(90);
}

void AnswerView::display(std::shared_ptr<const Content> content) {
  content_ = std::move(content);
  update();
}

const Theme& AnswerView::theme() const { return Theme::of(palette()); }

void AnswerView::paintEvent(QPaintEvent* /*event*/) {
  constexpr int64_t kMostBars = 12;
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (!content_) return;
  painter.setRenderHint(QPainter::Antialiasing);
  const QRectF room = QRectF(rect()).adjusted(kGap, kGap, -kGap, -kGap);
  const ResultForm form = content_->results.meaning.form;
  if (form != ResultForm::Classes && form != ResultForm::Values)
    return paintPictures(painter, room);
  const QRectF rest = paintInput(painter, room);
  form == ResultForm::Classes || content_->results.own.values.count() <= kMostBars
      ? paintBars(painter, rest)
      : paintValues(painter, rest);
}

QRectF AnswerView::paintInput(QPainter& painter, QRectF room) const {
  if (content_->waveform) {
    const QRectF plot(room.topLeft(), QSizeF(room.width(), std::min(48.0, room.height() / 5)));
    CurveRange range;
    range.widen(content_->waveform.as<float>());
    painter.setPen(QPen(theme().faintText, 0));
    paintCurve(painter, plot, content_->waveform.as<float>(), range);
    room.setTop(plot.bottom() + kGap);
  }
  if (content_->input.isNull()) return room;
  const bool isBeside = room.width() > 1.5 * room.height();
  const QRectF frame = fitted(
      content_->input.size(),
      isBeside
          ? QRectF(room.topLeft(), QSizeF(std::min(room.height(), room.width() / 3), room.height()))
          : QRectF(room.topLeft(), QSizeF(room.width(), 0.4 * room.height())));
  paintImage(painter, frame, content_->input);
  isBeside ? room.setLeft(frame.right() + kGap) : room.setTop(frame.bottom() + kGap);
  return room;
}

QRectF AnswerView::paintLegend(QPainter& painter, QRectF room, bool hasTruth) const {
  std::vector<std::pair<QString, QColor>> entries{{"Model", theme().accent}};
  if (content_->results.reference) entries.emplace_back("Reference", theme().warning);
  if (hasTruth) entries.emplace_back("Label", theme().success);
  if (entries.size() == 1) return room;
  const double height = fontMetrics().height();
  double x = room.left();
  for (const auto& [name, colour] : entries) {
    painter.fillRect(QRectF(x, room.top() + height / 2 - 4, 8, 8), colour);
    painter.setPen(theme().faintText);
    painter.drawText(QRectF(x + 12, room.top(), room.width(), height), Qt::AlignVCenter, name);
    x += 24 + fontMetrics().horizontalAdvance(name);
  }
  room.setTop(room.top() + height + 2);
  return room;
}

void AnswerView::paintBars(QPainter& painter, QRectF room) const {
  const RecordResults& results = content_->results;
  const std::vector<Bar> bars = barsOf(results);
  room = paintLegend(painter, room, false);
  const bool isShare = results.meaning.isProbability;
  CurveRange range{0, isShare ? 1.0F : 0.0F};
  double nameWidth = 0;
  for (const Bar& bar : bars) {
    range.widen(bar.numbers);
    nameWidth = std::max<double>(
        nameWidth, fontMetrics().horizontalAdvance(bar.name + (bar.isTrue ? " ✓" : "")));
  }
  nameWidth = std::min(nameWidth + 1, 0.4 * room.width());
  const double numberWidth = fontMetrics().horizontalAdvance(isShare ? " 100.0%" : " -0.0000");
  const double step =
      std::clamp<double>(room.height() / static_cast<double>(std::max<size_t>(bars.size(), 1)),
                         fontMetrics().height(), 26);
  const QColor colours[] = {theme().accent, theme().warning};
  for (QRectF row(room.topLeft(), QSizeF(room.width(), step)); const Bar& bar : bars) {
    painter.setPen(bar.isTrue ? theme().success : theme().text);
    painter.drawText(row, Qt::AlignVCenter,
                     fontMetrics().elidedText(bar.name + (bar.isTrue ? " ✓" : ""), Qt::ElideRight,
                                              static_cast<int>(nameWidth)));
    const auto sides = static_cast<double>(bar.numbers.size());
    const QRectF track =
        row.adjusted(nameWidth + kGap, step / 5, -numberWidth * sides - 2, -step / 5);
    painter.fillRect(track, blend(palette().base().color(), theme().text, 0.06));
    const auto xOf = [&](float number) {
      return track.left() + (1 - range.yOf(number, {0, 0, 1, 1})) * track.width();
    };
    for (size_t side = 0; side < bar.numbers.size(); ++side) {
      const float number = bar.numbers[side];
      const double top = track.top() + track.height() * static_cast<double>(side) / sides;
      painter.fillRect(
          QRectF(QPointF(xOf(0), top), QPointF(xOf(number), top + track.height() / sides))
              .normalized(),
          colours[side]);
      painter.setPen(side == 0 ? theme().text : theme().faintText);
      painter.drawText(
          row.adjusted(0, 0, -numberWidth * (sides - 1 - static_cast<double>(side)), 0),
          Qt::AlignVCenter | Qt::AlignRight,
          isShare ? QString::number(100 * number, 'f', 1) + '%' : QString::number(number, 'g', 3));
    }
    row.translate(0, step);
  }
}

void AnswerView::paintValues(QPainter& painter, QRectF room) const {
  const RecordResults& results = content_->results;
  std::vector<std::pair<const Value*, QColor>> curves;
  if (results.truth) curves.emplace_back(&results.truth->values, theme().success);
  if (results.reference) curves.emplace_back(&results.reference->values, theme().warning);
  curves.emplace_back(&results.own.values, theme().accent);
  CurveRange range;
  for (const auto& [values, colour] : curves) range.widen(values->as<float>());
  room = paintLegend(painter, room, results.truth.has_value());
  painter.setPen(theme().faintText);
  painter.drawText(room, Qt::AlignTop, QString::number(range.most, 'g', 3));
  painter.drawText(room, Qt::AlignBottom, QString::number(range.least, 'g', 3));
  room.setLeft(room.left() + fontMetrics().horizontalAdvance("-0.0000"));
  for (const auto& [values, colour] : curves) {
    painter.setPen(QPen(colour, 0));
    paintCurve(painter, room, values->as<float>(), range);
  }
}

void AnswerView::paintPictures(QPainter& painter, const QRectF& room) const {
  struct Pane {
    QString title;
    const Prediction* prediction;
    const QImage* overlay;
  };
  const RecordResults& results = content_->results;
  const bool isPicture = results.meaning.form == ResultForm::Picture;
  std::vector<Pane> panes;
  if (isPicture && !content_->input.isNull()) panes.push_back({"Input", nullptr, &content_->input});
  panes.push_back({"Model", &results.own, &content_->own});
  if (results.reference) panes.push_back({"Reference", &*results.reference, &content_->reference});

  const auto count = static_cast<double>(panes.size());
  const bool isRow = room.width() >= room.height();
  const QSizeF cell = isRow ? QSizeF((room.width() + kGap) / count - kGap, room.height())
                            : QSizeF(room.width(), (room.height() + kGap) / count - kGap);
  const QImage& shaping = content_->input.isNull() || isPicture ? content_->own : content_->input;
  for (QRectF place(room.topLeft(), cell); const Pane& pane : panes) {
    const double titleHeight = panes.size() > 1 ? fontMetrics().height() + 2 : 0;
    const QRectF frame = fitted(shaping.isNull() ? QSizeF(1, 1) : shaping.size(),
                                place.adjusted(0, titleHeight, 0, 0));
    painter.setPen(theme().faintText);
    if (panes.size() > 1)
      painter.drawText(frame.adjusted(0, -titleHeight, 0, 0), Qt::AlignTop, pane.title);
    painter.fillRect(frame, Qt::darkGray);
    if (!isPicture) paintImage(painter, frame, content_->input);
    paintImage(painter, frame, *pane.overlay);
    if (pane.prediction) paintOver(painter, frame, *pane.prediction);
    place.translate(isRow ? QPointF(cell.width() + kGap, 0) : QPointF(0, cell.height() + kGap));
  }
}

void AnswerView::paintOver(QPainter& painter, const QRectF& frame,
                           const Prediction& prediction) const {
  const auto at = [&](float x, float y) {
    const auto near = [](float share) {
      return std::isnan(share) ? -1 : std::clamp(share, -1.0F, 2.0F);
    };
    return QPointF(frame.left() + near(x) * frame.width(), frame.top() + near(y) * frame.height());
  };
  const auto outlineOf = [&](const Box& box) {
    return QRectF(at(box.left, box.top), at(box.right, box.bottom));
  };
  painter.save();
  painter.setClipRect(frame);
  painter.setPen(QPen(Qt::white, 1, Qt::DashLine));
  for (const Box& box : content_->results.truth.value_or(Prediction()).boxes)
    painter.drawRect(outlineOf(box));
  Ints kinds;
  std::vector<QRectF> tags;
  for (const Box& box : prediction.boxes) {
    if (std::ranges::count(kinds, box.kind) == 0) kinds.push_back(box.kind);
    const QColor colour = colourOf(std::ranges::find(kinds, box.kind) - kinds.begin());
    const QRectF outline = outlineOf(box);
    painter.setPen(QPen(colour, 2));
    painter.drawRect(outline);
    const QString text = toQt(printable(content_->results.meaning.nameOfClass(box.kind))) +
                         QString(" %1%").arg(100 * box.score, 0, 'f', 0);
    QRectF tag(outline.topLeft(), fontMetrics().size(Qt::TextSingleLine, text) + QSizeF(6, 0));
    tag.moveTo(std::max(frame.left(), std::min(tag.left() - 1, frame.right() - tag.width())),
               std::max(frame.top(), tag.top() - tag.height()));
    while (std::ranges::any_of(tags, [&](const QRectF& other) { return other.intersects(tag); }))
      tag.translate(0, tag.height() + 1);
    painter.fillRect(tags.emplace_back(tag), colour);
    painter.setPen(textOn(colour));
    painter.drawText(tag, Qt::AlignCenter, text);
  }
  const bool areMany = prediction.points.size() > 100;
  for (const Keypoint& point : prediction.points) {
    const bool isSure = point.score >= kSureKeypoint;
    painter.setPen(areMany ? QPen(Qt::NoPen) : QPen(isSure ? QColor(Qt::black) : colourOf(2), 1));
    painter.setBrush(isSure ? QBrush(colourOf(2)) : QBrush());
    painter.drawEllipse(at(point.x, point.y), areMany ? 1.2 : 3.5, areMany ? 1.2 : 3.5);
  }
  painter.restore();
}

}  // namespace cs

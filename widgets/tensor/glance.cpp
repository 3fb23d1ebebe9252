#include "widgets/tensor/glance.h"

#include "core/analysis/tensor_layout.h"
#include "widgets/tensor/shown_tensor.h"
#include "widgets/text.h"

namespace cs {

Glance glanceAt(const Value& value, const ModelFacts& facts, TensorRef tensor, int size,
                bool isGrey, const std::stop_token& stop) {
  Glance glance{QImage(size, size, QImage::Format_ARGB32), "no value yet"};
  glance.thumbnail.fill(QColor(128, 128, 128, 50));
  if (value) glance.summary = toQt(plural(value.count(), "element"));
  if (!value || value.count() == 0 || !isNumeric(value.dtype())) return glance;

  const Statistics whole = statisticsOf(value, {}, stop).whole;
  glance.summary = formatNumber(whole.min, 3);
  if (whole.min != whole.max) glance.summary += " … " + formatNumber(whole.max, 3);
  if (whole.infinities > 0) glance.summary = QString("%L1 Inf").arg(whole.infinities);
  if (whole.nans > 0) glance.summary = QString("%L1 NaN").arg(whole.nans);

  const TensorView view(value, inferLayout(facts, tensor));
  TensorDisplay display{Arrangement::suggestedFor(view), {whole.min, whole.max, isGrey}};
  display.arrangement.aspect = 1;
  display.viewport = Viewport::fitting({view, display.arrangement}, size, size);
  drawPicture(view, display, size, pixelsOf(glance.thumbnail), stop);
  return glance;
}

}  // namespace cs

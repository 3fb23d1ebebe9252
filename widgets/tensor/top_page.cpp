#include "widgets/tensor/top_page.h"

#include "widgets/text.h"

namespace cs {

TopPage::TopPage(ShownTensor& shown) : ListPage(shown, {"Index", "Value  ", "Label"}) {
  setObjectName("top");
  connect(&shown, &ShownTensor::viewChanged, this, [this] {
    if (!isVisible() || !shown_.hasNumbers()) job_.cancel();
  });
  connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
    if (!selectedItems().isEmpty())
      shown_.select(positions_[indexOfTopLevelItem(selectedItems()[0])]);
  });
}

void TopPage::fill() {
  constexpr int64_t kCount = 20;
  headerItem()->setText(2, shown_.subject().labels.names.empty() ? "" : "Label");
  job_.start([value = shown_.view().value()](
                 const std::stop_token& stop) { return topPositions(value, kCount, stop); },
             [this](Ints positions) {
               const ShownTensor::Subject& subject = shown_.subject();
               QList<QStringList> rows;
               for (const int64_t position : positions) {
                 rows.append({shown_.indexAt(position), shown_.numberAt(position, 5),
                              toQt(printable(subject.labels.of(subject.value, position)))});
               }
               rows.isEmpty() ? setMessage("Every element is NaN.") : setRows(rows);
               positions_ = std::move(positions);
             });
}

}  // namespace cs

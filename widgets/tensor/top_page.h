#pragma once

#include "widgets/tensor/list_page.h"

namespace cs {

/// The largest elements, with the model's labels.
class TopPage : public ListPage {
  Q_OBJECT

 public:
  explicit TopPage(ShownTensor& shown);

 private:
  void fill() override;

  Ints positions_;
  LatestJob job_;
};

}  // namespace cs

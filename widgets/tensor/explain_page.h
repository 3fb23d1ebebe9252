#pragma once

#include "widgets/tensor/list_page.h"

namespace cs {

class Document;

/// The integer arithmetic behind the selected element.
class ExplainPage : public ListPage {
  Q_OBJECT

 public:
  ExplainPage(ShownTensor& shown, Document& document);

  /// Whether the shown tensor is the quantized result of an operator that can be explained.
  bool applies() const;

 private:
  void fill() override;
  NodeRef producer() const;

  Document& document_;
  /// Counts the questions, so that only the last one's answer is shown.
  int64_t asked_ = 0;
};

}  // namespace cs

#pragma once

#include "widgets/panel.h"

namespace cs {

class Document;
class OperatorTable;
class PropertyBrowser;

/// The model's properties beside the size of each operator.
class ModelPanel : public Panel {
  Q_OBJECT

 public:
  explicit ModelPanel(Document& document);

 private:
  void refresh() override;

  Document& document_;
  PropertyBrowser* browser_;
  OperatorTable* table_;
};

}  // namespace cs

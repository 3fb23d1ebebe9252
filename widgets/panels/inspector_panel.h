#pragma once

#include "widgets/panel.h"

namespace cs {

class Document;
class PropertyBrowser;

/// All that the file says about the selection, or about the model if nothing is selected.
class InspectorPanel : public Panel {
  Q_OBJECT

 public:
  explicit InspectorPanel(Document& document);

 private:
  void refresh() override;

  Document& document_;
  PropertyBrowser* browser_;
};

}  // namespace cs

#include "widgets/panels/inspector_panel.h"

#include "widgets/document.h"
#include "widgets/panels/property_browser.h"
#include "widgets/panels/property_page.h"
#include "widgets/theme.h"

namespace cs {

InspectorPanel::InspectorPanel(Document& document)
    : Panel("inspector", "Inspector"),
      document_(document),
      browser_(new PropertyBrowser(document)) {
  setContent(browser_);
  refreshOn(&document, &Document::selectionChanged, &Document::valuesChanged);
}

void InspectorPanel::refresh() {
  const FactsPtr facts = document_.facts();
  if (!facts) return showHint("Open a model, or drop one here");
  const Selection& selection = document_.selection();
  const TensorRef tensor{selection.graph, selection.tensor};
  // A weight that was clicked is of more interest than its operator; an operand of a paused one is
  // not.
  const bool leadsWithTensor =
      selection.tensor != kNoTensor &&
      (selection.nodes.empty() || document_.state().run.current() != selection.node());
  PropertyPage page(*facts, Theme::of(palette()));
  if (selection.isEmpty()) page.addModel(document_.state().entry.graph);
  if (leadsWithTensor) page.addTensor(tensor);
  if (selection.nodes.size() > 1) page.addNodes(selection.graph, selection.nodes);
  if (selection.nodes.size() == 1)
    page.addNode(selection.node(), document_.state().run.throughFloat.contains(selection.node()));
  if (selection.tensor != kNoTensor && !leadsWithTensor) page.addTensor(tensor);
  browser_->showPage(page.html());
  showContent();
}

}  // namespace cs

#include "widgets/panels/table_panels.h"

#include <QSplitter>

#include "widgets/document.h"
#include "widgets/panels/operator_table.h"
#include "widgets/panels/property_browser.h"
#include "widgets/panels/property_page.h"
#include "widgets/theme.h"

namespace cs {

ModelPanel::ModelPanel(Document& document)
    : Panel("model", "Model"),
      document_(document),
      browser_(new PropertyBrowser(document)),
      table_(new OperatorTable(document, {"Parameters", "MACs", "Bytes"})) {
  auto* splitter = new QSplitter;
  splitter->addWidget(browser_);
  splitter->addWidget(table_);
  splitter->setSizes({250, 780});
  setContent(splitter);
  refreshOn(&document, &Document::modelChanged, &Document::inputsChanged, &Document::metricsChanged,
            &Document::comparisonChanged);
}

void ModelPanel::refresh() {
  if (!document_.facts()) return showHint("Open a model to see its inputs, outputs and operators");
  PropertyPage page(*document_.facts(), Theme::of(palette()));
  page.addModel(document_.state().entry.graph);
  browser_->showPage(page.html());
  table_->refresh();
  showContent();
}

}  // namespace cs

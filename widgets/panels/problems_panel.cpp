#include "widgets/panels/problems_panel.h"

#include <QListWidget>

#include "core/analysis/memory_plan.h"
#include "core/format/one_tables.h"
#include "widgets/document.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

ProblemsPanel::ProblemsPanel(Document& document)
    : Panel("problems", "Problems"), document_(document), list_(new QListWidget) {
  list_->setFrameShape(QFrame::NoFrame);
  list_->setIconSize({9, 9});
  list_->setWordWrap(true);
  list_->setSpacing(1);
  setContent(list_);
  connect(&document, &Document::modelChanged, this, &ProblemsPanel::check);
  connect(list_, &QListWidget::currentRowChanged, this, [this](int row) {
    if (row >= 0 && row < std::ssize(nodes_) && nodes_[row])
      document_.reveal(Selection::of(*nodes_[row]));
  });
}

void ProblemsPanel::check() {
  const FactsPtr facts = document_.facts();
  const auto show = [this, facts](std::vector<Finding> overlaps) {
    overlaps_ = std::move(overlaps);
    const size_t count = facts->problems().size() + facts->warnings().size() + overlaps_.size();
    setWindowTitle(count == 0 ? "Problems" : QString("Problems (%L1)").arg(count));
    invalidate();
  };
  job_.cancel();
  nodes_.clear();
  show({});
  if (facts->model().findMetadata(kExecutionPlanTable))
    job_.start(
        [facts](const std::stop_token& stop) {
          return planMemory(*facts, 0, Order::Stored, stop).overlaps;
        },
        show);
}

void ProblemsPanel::refresh() {
  nodes_.clear();
  list_->clear();
  const FactsPtr facts = document_.facts();
  if (!facts) return showHint("Open a model to have it checked");
  const Theme& theme = Theme::of(palette());
  add(facts->problems(), theme.error);
  add(overlaps_, theme.error);
  add(facts->warnings(), theme.current);
  list_->count() == 0 ? showHint("The file has no problems") : showContent();
}

void ProblemsPanel::add(const std::vector<Finding>& findings, const QColor& colour) {
  constexpr size_t kMostListed = 1000;
  const auto addRow = [&](const QString& text, std::optional<NodeRef> node) {
    (new QListWidgetItem(text, list_))->setData(Qt::DecorationRole, colour);
    nodes_.push_back(node);
  };
  for (const Finding& finding : std::span(findings).first(std::min(findings.size(), kMostListed)))
    addRow(toSentence(finding.message), finding.node);
  if (findings.size() > kMostListed)
    addRow(QString("And %L1 more").arg(findings.size() - kMostListed), {});
}

}  // namespace cs

#include "widgets/panels/memory_panel.h"

#include <QComboBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QTreeWidget>

#include "widgets/document.h"
#include "widgets/panels/memory_chart.h"
#include "widgets/parts.h"
#include "widgets/text.h"

namespace cs {

MemoryPanel::MemoryPanel(Document& document)
    : Panel("memory", "Memory"),
      document_(document),
      mode_(new QComboBox),
      summary_(plainLabel("peak")),
      chart_(new MemoryChart),
      live_(new QTreeWidget) {
  mode_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  summary_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  live_->setColumnCount(2);
  live_->setRootIsDecorated(false);
  live_->setTextElideMode(Qt::ElideMiddle);
  live_->setFrameShape(QFrame::NoFrame);
  live_->setMinimumHeight(60);
  live_->header()->setStretchLastSection(false);
  live_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  live_->header()->resizeSection(1, 76);
  auto* content = new QWidget;
  auto* layout = new QGridLayout(content);
  layout->setContentsMargins(4, 2, 0, 0);
  layout->setSpacing(4);
  layout->addWidget(mode_, 0, 0);
  layout->addWidget(summary_, 0, 1, 1, 2);
  layout->addWidget(chart_, 1, 0, 1, 2);
  layout->addWidget(live_, 1, 2);
  layout->setColumnStretch(1, 3);
  layout->setColumnStretch(2, 2);
  setContent(content);

  const auto forget = [this] {
    job_.cancel();
    plan_.reset();
    chart_->setPlan(nullptr);
    live_->clear();
    invalidate();
  };
  // A change of model or of signature changes the inputs too.
  connect(&document, &Document::inputsChanged, this, forget);
  connect(&document, &Document::optionsChanged, this, forget);
  connect(mode_, &QComboBox::currentIndexChanged, this, [this](int index) {
    chart_->setMode(static_cast<MemoryChart::Mode>(std::max(index, 0)));
  });
  connect(chart_, &MemoryChart::clicked, this, [this](int32_t step, TensorId tensor) {
    showStep(step);
    const int32_t graph = document_.state().entry.graph;
    document_.reveal(tensor != kNoTensor ? Selection::of(TensorRef{graph, tensor})
                                         : Selection::of(NodeRef{graph, plan_->order[step]}));
  });
  connect(live_, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* item) {
    document_.reveal(Selection::of(
        TensorRef{document_.state().entry.graph, item->data(0, Qt::UserRole).toInt()}));
  });
}

void MemoryPanel::refresh() {
  const SessionState& state = document_.state();
  if (!state.facts()) return showHint("Open a model to see the memory that its activations take");
  job_.start([facts = state.facts(), graph = state.entry.graph, order = state.options.order](
                 const std::stop_token& stop) { return planMemory(*facts, graph, order, stop); },
             [this](MemoryPlan plan) { showPlan(std::move(plan)); },
             [this](const QString& message) { showHint(message); });
}

void MemoryPanel::showPlan(MemoryPlan plan) {
  if (plan.order.empty()) return showHint("The graph has no operators");
  plan_ = std::make_shared<MemoryPlan>(std::move(plan));
  const int mode = mode_->currentIndex();
  mode_->clear();
  mode_->addItems({"Live bytes", "Greedy plan"});
  if (!plan_->storedBlocks.empty()) mode_->addItem("Stored plan");
  mode_->setCurrentIndex(std::clamp(mode, 0, mode_->count() - 1));
  const NodeRef peak{document_.state().entry.graph, plan_->order[plan_->peakStep]};
  summary_->setText(toQt(fmt::format(
      "Peak {} at {}  ·  Greedy arena {}{}", formatBytes(plan_->liveBytes[plan_->peakStep]),
      nodeLabel(document_.facts()->model(), peak), formatBytes(plan_->arenaBytes),
      plan_->isEstimate ? "  ·  Unknown sizes as declared" : "")));
  chart_->setPlan(plan_);
  showStep(plan_->peakStep);
  showContent();
}

void MemoryPanel::showStep(int32_t step) {
  constexpr int kMostListed = 200;
  chart_->setStep(step);
  live_->clear();
  live_->setHeaderLabels(
      {step == plan_->peakStep ? "Live at the peak" : QString("Live at step %L1").arg(step + 1),
       toQt(formatBytes(plan_->liveBytes[step]))});
  const Graph& graph = document_.facts()->graph(document_.state().entry.graph);
  for (const MemoryPlan::Block& block : plan_->liveAt(step)) {
    if (live_->topLevelItemCount() == kMostListed) break;
    auto* item = new QTreeWidgetItem(
        live_, {toQt(tensorLabel(graph, block.tensor)), toQt(formatBytes(block.bytes))});
    item->setData(0, Qt::UserRole, block.tensor);
  }
}

}  // namespace cs

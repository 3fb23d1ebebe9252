#include "widgets/panels/memory_panel.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QTreeWidget>

#include "widgets/document.h"
#include "widgets/next_step.h"
#include "widgets/panels/memory_chart.h"
#include "widgets/parts.h"
#include "widgets/text.h"

namespace cs {

namespace {

QTreeWidget* makeSizeList(const char* name) {
  auto* list = new QTreeWidget;
  list->setObjectName(name);
  list->setColumnCount(2);
  list->setRootIsDecorated(false);
  list->setTextElideMode(Qt::ElideMiddle);
  list->setFrameShape(QFrame::NoFrame);
  list->setMinimumHeight(60);
  list->header()->setStretchLastSection(false);
  list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  list->header()->resizeSection(1, 76);
  return list;
}

bool isMostlyFloat(const MemoryPlan& plan, const Graph& graph) {
  int64_t floats = 0;
  for (const MemoryPlan::Block& block : plan.liveAt(plan.peakStep)) {
    if (block.tensor != kNoTensor && isFloat(graph.tensors[block.tensor].type.dtype))
      floats += block.bytes;
  }
  return 2 * floats > plan.liveBytes[plan.peakStep];
}

}  // namespace

MemoryPanel::MemoryPanel(Document& document)
    : Panel("memory", "Memory"),
      document_(document),
      runtime_(new QComboBox),
      budget_(new QLineEdit),
      mode_(new QComboBox),
      summary_(plainLabel("peak")),
      chart_(new MemoryChart),
      live_(makeSizeList("live")),
      parts_(makeSizeList("arenaParts")) {
  runtime_->setObjectName("runtime");
  runtime_->addItems({"Activations", "TFLite Micro", "With CMSIS-NN"});
  runtime_->setToolTip("The activations alone, or TFLite Micro's whole arena on a 32-bit device");
  budget_->setObjectName("budget");
  budget_->setPlaceholderText("Budget: 96K");
  budget_->setFixedWidth(fontMetrics().horizontalAdvance("Budget: 96K") + 20);
  mode_->setObjectName("memoryMode");
  mode_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  summary_->setWordWrap(true);
  summary_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* bar = new QHBoxLayout;
  for (QWidget* each : std::initializer_list<QWidget*>{runtime_, budget_, mode_})
    bar->addWidget(each);
  bar->addWidget(summary_, 1);
  bar->addWidget(step_);
  auto* row = new QHBoxLayout;
  row->addWidget(chart_, 3);
  row->addWidget(parts_, 2);
  row->addWidget(live_, 2);
  auto* content = new QWidget;
  auto* layout = new QVBoxLayout(content);
  layout->setContentsMargins(4, 4, 4, 0);
  layout->setSpacing(4);
  layout->addLayout(bar);
  layout->addLayout(row, 1);
  setContent(content);
  budget_->hide();
  parts_->hide();

  // A change of model or of signature changes the inputs too.
  connect(&document, &Document::inputsChanged, this, &MemoryPanel::forget);
  connect(&document, &Document::optionsChanged, this, &MemoryPanel::forget);
  connect(&document, &Document::checkChanged, this, &MemoryPanel::followDevice);
  connect(runtime_, &QComboBox::activated, this, &MemoryPanel::chooseDevice);
  connect(budget_, &QLineEdit::editingFinished, this, &MemoryPanel::chooseDevice);
  connect(mode_, &QComboBox::currentIndexChanged, this, [this](int index) {
    chart_->setMode(static_cast<MemoryChart::Mode>(std::max(index, 0)));
  });
  connect(chart_, &MemoryChart::clicked, this, [this](int32_t step, TensorId tensor) {
    showStep(step);
    const int32_t graph = shownGraph();
    document_.reveal(tensor != kNoTensor ? Selection::of(TensorRef{graph, tensor})
                                         : Selection::of(NodeRef{graph, plan_->order[step]}));
  });
  connect(live_, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* item) {
    const TensorId tensor = item->data(0, Qt::UserRole).toInt();
    if (tensor != kNoTensor) document_.reveal(Selection::of(TensorRef{shownGraph(), tensor}));
  });
}

int32_t MemoryPanel::shownGraph() const { return device_ ? 0 : document_.state().entry.graph; }

void MemoryPanel::forget() {
  job_.cancel();
  plan_.reset();
  chart_->setPlan(nullptr);
  live_->clear();
  parts_->clear();
  invalidate();
}

void MemoryPanel::followDevice() {
  const SessionState& state = document_.state();
  const auto device = state.target == Target::Micro ? std::optional(state.device) : std::nullopt;
  if (std::exchange(device_, device) == device) return;
  runtime_->setCurrentIndex(device ? 1 + static_cast<int>(device->kernels) : 0);
  const std::optional<int64_t>& budget = state.device.budget;
  budget_->setText(!budget               ? ""
                   : *budget % 1024 == 0 ? QString("%1K").arg(*budget / 1024)
                                         : QString::number(*budget));
  // The gaps of the plan count against a budget too.
  mode_->setCurrentIndex(device ? 1 : 0);
  budget_->setVisible(device.has_value());
  parts_->setVisible(device.has_value());
  forget();
}

void MemoryPanel::chooseDevice() {
  document_.post([runtime = runtime_->currentIndex(),
                  budget = budget_->text().trimmed().toStdString()](Session& session) {
    if (runtime == 0) {
      if (session.state().target == Target::Micro) session.setTarget(std::nullopt);
      return;
    }
    session.setDevice({static_cast<MicroKernels>(runtime - 1),
                       budget.empty() ? std::nullopt : std::optional(parseBudget(budget))});
    session.setTarget(Target::Micro);
  });
}

void MemoryPanel::refresh() {
  const SessionState& state = document_.state();
  if (!state.facts()) return showHint("Open a model to see the memory that its activations take");
  if (device_) {
    return job_.start(
        [facts = state.facts(), device = *device_](const std::stop_token& stop) {
          DeviceMemory memory = deviceMemoryOf(facts->model(), device, stop);
          return std::pair(planOfHead(memory.arena), std::move(memory));
        },
        [this](std::pair<MemoryPlan, DeviceMemory> found) {
          showPlan(std::move(found.first), std::move(found.second));
        },
        // The choice of a runtime must stay within reach.
        [this](const QString& message) {
          summary_->setText(message);
          showContent();
        });
  }
  job_.start([facts = state.facts(), graph = state.entry.graph, order = state.options.order](
                 const std::stop_token& stop) { return planMemory(*facts, graph, order, stop); },
             [this](MemoryPlan plan) { showPlan(std::move(plan)); },
             [this](const QString& message) { showHint(message); });
}

void MemoryPanel::showPlan(MemoryPlan plan, std::optional<DeviceMemory> onDevice) {
  if (plan.order.empty()) return showHint("The graph has no operators");
  plan_ = std::make_shared<MemoryPlan>(std::move(plan));
  const int mode = mode_->currentIndex();
  mode_->clear();
  mode_->addItems(
      {"Live bytes", onDevice && onDevice->arena.hasOfflinePlan ? "Offline plan" : "Greedy plan"});
  if (!plan_->storedBlocks.empty()) mode_->addItem("Stored plan");
  mode_->setCurrentIndex(std::clamp(mode, 0, mode_->count() - 1));
  const NodeRef peak{shownGraph(), plan_->order[plan_->peakStep]};
  summary_->setText(toQt(fmt::format(
      "Peak {} at {}  ·  Packed greedily {}{}", formatBytes(plan_->liveBytes[plan_->peakStep]),
      nodeLabel(document_.facts()->model(), peak), formatBytes(plan_->arenaBytes),
      plan_->isEstimate ? "  ·  Unknown sizes as declared" : "")));
  chart_->setRoom({});
  const SessionState& state = document_.state();
  step_->offer(isMostlyFloat(*plan_, state.facts()->graph(shownGraph())) ? NextStep::Quantize
                                                                         : NextStep::FitToMicro);
  if (onDevice) showArena(*onDevice);
  chart_->setPlan(plan_);
  showStep(plan_->peakStep);
  showContent();
}

void MemoryPanel::showArena(const DeviceMemory& memory) {
  const MicroArena& arena = memory.arena;
  summary_->setText(toQt(memory.summary()));
  if (memory.device.budget) chart_->setRoom(*memory.device.budget - arena.tailBytes());
  parts_->clear();
  parts_->setHeaderLabels({"Arena", toQt(formatBytes(arena.total))});
  for (const auto& [name, bytes] : memory.items())
    parts_->addTopLevelItem(new QTreeWidgetItem({toQt(name), toQt(formatBytes(bytes))}));
}

void MemoryPanel::showStep(int32_t step) {
  constexpr int kMostListed = 200;
  chart_->setStep(step);
  live_->clear();
  live_->setHeaderLabels(
      {step == plan_->peakStep ? "Live at the peak" : QString("Live at step %L1").arg(step + 1),
       toQt(formatBytes(plan_->liveBytes[step]))});
  const Graph& graph = document_.facts()->graph(shownGraph());
  for (const MemoryPlan::Block& block : plan_->liveAt(step)) {
    if (live_->topLevelItemCount() == kMostListed) break;
    auto* item = new QTreeWidgetItem(
        live_, {block.tensor == kNoTensor ? "a scratch buffer, or a subgraph's tensor"
                                          : toQt(tensorLabel(graph, block.tensor)),
                toQt(formatBytes(block.bytes))});
    item->setData(0, Qt::UserRole, block.tensor);
  }
}

}  // namespace cs

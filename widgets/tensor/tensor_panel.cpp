#include "widgets/tensor/tensor_panel.h"

#include <QMenu>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

#include "core/analysis/tensor_layout.h"
#include "core/ir/tensor_list.h"
#include "widgets/document.h"
#include "widgets/parts.h"
#include "widgets/tensor/element_bar.h"
#include "widgets/tensor/explain_page.h"
#include "widgets/tensor/histogram_view.h"
#include "widgets/tensor/picture_view.h"
#include "widgets/tensor/pinned_strip.h"
#include "widgets/tensor/slice_bar.h"
#include "widgets/tensor/statistics_page.h"
#include "widgets/tensor/tensor_actions.h"
#include "widgets/tensor/tensor_header.h"
#include "widgets/tensor/top_page.h"
#include "widgets/tensor/value_grid.h"
#include "widgets/text.h"

namespace cs {
TensorPanel::TensorPanel(Document& document)
    : Panel("tensor", "Tensor"),
      document_(document),
      actions_(new TensorActions(shown_, document, this)),
      header_(new TensorHeader(shown_, *actions_)),
      pinned_(new PinnedStrip(document)),
      tabs_(new QTabBar),
      slice_(new SliceBar(shown_)),
      pages_(new QStackedWidget) {
  tabs_->setObjectName("pages");
  tabs_->setDocumentMode(true);
  tabs_->setExpanding(false);
  for (const char* title : {"Picture", "Values", "Statistics", "Top", "Explain"})
    tabs_->addTab(title);
  QWidget* picture = makePicturePage();
  auto* grid = new ValueGrid(shown_);
  auto* statistics = new StatisticsPage(shown_);
  // It answers a new value by selecting an element, so the others must hear of the value first.
  explain_ = new ExplainPage(shown_, document);
  for (QWidget* page : std::initializer_list<QWidget*>{
           picture, grid, statistics, new TopPage(shown_), explain_, makeMessagePage()})
    pages_->addWidget(page);
  pages_->setContextMenuPolicy(Qt::CustomContextMenu);
  auto* bar = new ElementBar(shown_, {actions_->undo, actions_->keep, actions_->findNan});
  actions_->setElementBar(bar);

  auto* content = new QWidget;
  QVBoxLayout* column = columnIn(content);
  for (QWidget* part :
       std::initializer_list<QWidget*>{header_, tabs_, slice_, pages_, bar, pinned_})
    column->addWidget(part, part == pages_ ? 1 : 0);
  setContent(content);

  connect(tabs_, &QTabBar::currentChanged, this, [this](int page) {
    wantedPage_ = page;
    arrangePages();
  });
  connect(statistics, &StatisticsPage::picked, this, [this] { tabs_->setCurrentIndex(kPicture); });
  connect(pages_, &QWidget::customContextMenuRequested, this,
          [this](QPoint point) { menu()->popup(pages_->mapToGlobal(point)); });
  connect(&shown_, &ShownTensor::viewChanged, this, &TensorPanel::arrangePages);
  followDocument();
}

TensorPanel::~TensorPanel() {
  // The pages refer to `shown_`, which would otherwise go before them.
  delete widget();
}

QMenu* TensorPanel::menu() const { return actions_->menu; }

QWidget* TensorPanel::makePicturePage() {
  auto* page = new QWidget;
  auto* picture = new PictureView(shown_);
  QVBoxLayout* column = columnIn(page);
  column->addWidget(picture, 6);
  column->addWidget(new HistogramView(shown_), 1);
  connect(actions_->fit, &QAction::triggered, picture, &PictureView::fit);
  return page;
}

QWidget* TensorPanel::makeMessagePage() {
  message_ = hintLabel("message");
  supply_ = new QWidget;
  auto* buttons = new QHBoxLayout(supply_);
  buttons->setAlignment(Qt::AlignCenter);
  buttons->addWidget(buttonFor(actions_->fill, "supplyByFilling"));
  buttons->addWidget(buttonFor(actions_->load, "supplyFromFile"));
  auto* page = new QWidget;
  page->setBackgroundRole(QPalette::Base);
  page->setAutoFillBackground(true);
  QVBoxLayout* column = columnIn(page);
  column->addStretch();
  column->addWidget(message_);
  column->addWidget(supply_);
  column->addStretch();
  return page;
}

void TensorPanel::followDocument() {
  refreshOn(&document_, &Document::modelChanged, &Document::selectionChanged,
            &Document::valuesChanged, &Document::inputsChanged, &Document::pinnedChanged);
  connect(&document_, &Document::modelChanged, this, [this] {
    held_.reset();
    showsScriptValue_ = false;
    shown_.show({});
  });
  connect(&document_, &Document::runChanged, this, [this] { isRunMoving_ = true; });
  connect(&document_, &Document::valuesChanged, this, [this] { isRunMoving_ = false; });
  connect(&document_, &Document::selectionChanged, this, [this] {
    showsScriptValue_ = false;
    if (!isRunMoving_) held_.reset();
  });
  connect(pinned_, &PinnedStrip::picked, this, [this](TensorRef tensor) {
    held_ = held_ == tensor ? std::nullopt : std::optional(tensor);
    showsScriptValue_ = false;
    invalidate();
  });
  connect(&document_, &Document::valueShown, this, [this](const QString& name, const Value& value) {
    held_.reset();
    showsScriptValue_ = true;
    problem_.clear();
    const bool isMatrix = value && value.type().rank() == 2;
    shown_.show({.name = name,
                 .value = value,
                 .layout = {isMatrix ? std::optional(AxisLayout::HW) : std::nullopt}});
    showContent();
    reveal();
    invalidate();
  });
}

void TensorPanel::refresh() {
  if (held_ && std::ranges::count(document_.pinned(), *held_) == 0) held_.reset();
  pinned_->refresh(held_);
  if (showsScriptValue_) return;
  TensorRef tensor = held_.value_or(document_.selectedTensor());
  if (tensor.tensor == kNoTensor && !document_.pinned().empty())
    tensor = document_.pinned().front();
  const int64_t request = ++requests_;
  if (tensor.tensor == kNoTensor) {
    shown_.show({});
    return showHint(document_.facts() ? "Select an operator or a tensor to see its values."
                                      : "Open a model to see its tensors.");
  }
  document_.requestValue(this, tensor, [=, this](const Value& value, const QString& problem) {
    if (request == requests_ && !showsScriptValue_)
      showTensor(tensor, visibleElements(value), problem);
  });
}

void TensorPanel::showTensor(TensorRef tensor, const Value& value, const QString& problem) {
  const ModelFacts& facts = *document_.facts();
  problem_ = problem;
  showContent();
  shown_.show({.name = toQt(portLabel(facts.model(), facts.graph(tensor.graph), tensor.tensor)),
               .tensor = tensor,
               .value = value,
               .layout = inferLayout(facts, tensor),
               .labels = value ? labelsFor(facts.model(), tensor, value.shape()) : Labels()});
  arrangePages();
}

QString TensorPanel::whyNoElements() const {
  const Value& value = shown_.subject().value;
  if (!problem_.isEmpty()) return problem_;
  if (value)
    return value.count() == 0 ? "This tensor has no elements."
                              : "This tensor is a handle, with no elements to show.";
  if (!actions_->awaitsValue())
    return "Not computed yet. Step past its operator (F10), or run to the end (F5).";
  return document_.state().run.stop.reason == Stop::Reason::Error
             ? "Its operator cannot run. Supply the result to go on past it."
             : "Its operator runs next. Step (F10), or supply the result yourself.";
}

void TensorPanel::arrangePages() {
  const QSignalBlocker quiet(tabs_);
  for (const Page page : {kPicture, kStatistics, kTop})
    tabs_->setTabEnabled(page, shown_.hasNumbers());
  tabs_->setTabVisible(kExplain, explain_->applies());
  const int wanted = wantedPage_.value_or(shown_.subject().labels.names.empty() ? kPicture : kTop);
  const bool isOffered = tabs_->isTabEnabled(wanted) && tabs_->isTabVisible(wanted);
  const int page = !shown_.hasElements() ? kMessage
                   : isOffered           ? wanted
                   : shown_.hasNumbers() ? kPicture
                                         : kValues;
  tabs_->setVisible(page != kMessage);
  if (page != kMessage) tabs_->setCurrentIndex(page);
  slice_->setVisible(page <= kValues && slice_->hasChoices());
  pages_->setCurrentIndex(page);

  actions_->refresh();
  message_->setText(whyNoElements());
  supply_->setVisible(actions_->awaitsValue());
  const TensorRef tensor = shown_.subject().tensor;
  const bool isEdited = std::ranges::count(document_.state().run.edited, tensor) > 0;
  header_->refresh(tensor.tensor == kNoTensor ? TensorType() : document_.facts()->shownType(tensor),
                   isEdited            ? "edited"
                   : showsScriptValue_ ? "from a script"
                                       : "");
}

}  // namespace cs

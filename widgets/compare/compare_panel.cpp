#include "widgets/compare/compare_panel.h"

#include <QComboBox>
#include <QPushButton>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

#include "core/analysis/tensor_layout.h"
#include "core/diagnose/report/token_report.h"
#include "core/run/generation/language_model.h"
#include "widgets/compare/difference_page.h"
#include "widgets/compare/error_chart.h"
#include "widgets/compare/table_page.h"
#include "widgets/document.h"
#include "widgets/inquiry_bar.h"
#include "widgets/next_step.h"
#include "widgets/parts.h"
#include "widgets/scrolling_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

/// The tabs' pages, and then those that stand in for them.
enum Page : uint8_t {
  kChart,
  kErrors,
  kTensors,
  kChannels,
  kCauses,
  kMatches,
  kTokens,
  kNothing,
  kInvitation
};

constexpr auto kPurpose =
    "To find the operator to blame, choose a reference: another version of the model, or tensors "
    "that a framework or a device has dumped or printed.";

/// The culprit's own result may have no match. Then the next that has one stands for it.
std::optional<size_t> rowShowing(const Comparison& comparison, TensorRef selected) {
  if (selected.graph != comparison.graph) return std::nullopt;
  for (size_t row = 0; row < comparison.tensors.size(); ++row) {
    if (comparison.tensors[row].match.tensor == selected.tensor) return row;
  }
  const bool isCulprit =
      comparison.culprit &&
      comparison.comparedGraph().nodes[*comparison.culprit].output() == selected.tensor;
  return isCulprit ? comparison.culpritRow : std::nullopt;
}

NextStep stepAfter(const Comparison& comparison, const SessionState& state) {
  if (comparison.outcome == Diagnosis::Input) return NextStep::ChooseInputs;
  if (comparison.outcome == Diagnosis::Unknown) return NextStep::ChooseReference;
  // A dump brings its own input, which a run here would not have.
  if (comparison.culprit && state.reference && !state.reference->model)
    return NextStep::ExportCulprit;
  if (comparison.culprit) return comparison.tokens ? NextStep::GoToToken : NextStep::RunToSelection;
  if (!state.prompt() && looksLikeLanguageModel(state.facts()->model()))
    return NextStep::WritePrompt;
  return state.isModified() ? NextStep::SaveAs : NextStep::ChooseDataSet;
}

QComboBox* makeRoundingBox(Document& document) {
  auto* box = new QComboBox;
  box->setObjectName("rounding");
  box->addItems({"Double rounding", "Single rounding"});
  box->setToolTip("Integer sums are rounded twice by the reference kernels, and once by XNNPACK");
  QObject::connect(box, &QComboBox::activated, &document, [&document](int index) {
    document.changeOptions(
        [index](RunOptions& options) { options.rounding = static_cast<Rounding>(index); });
  });
  QObject::connect(&document, &Document::optionsChanged, box, [box, &document] {
    box->setCurrentIndex(static_cast<int>(document.state().options.rounding));
  });
  return box;
}

}  // namespace

ComparePanel::ComparePanel(Document& document)
    : Panel("compare", "Compare"),
      document_(document),
      actions_(document, *this),
      verdict_(new QLabel),
      progress_(new InquiryBar("compareProgress")),
      tabs_(new QTabBar),
      pages_(new QStackedWidget),
      chart_(new ErrorChart),
      errors_(new TablePage("errors")),
      difference_(new DifferencePage),
      channels_(new TablePage("channelErrors")),
      causes_(new TablePage("causes")),
      matches_(new TablePage("matches")),
      positions_(new TablePage("comparedPositions")),
      nothing_(hintLabel("nothingCompared")),
      step_(new NextStepButton) {
  verdict_->setObjectName("culprit");
  verdict_->setTextFormat(Qt::RichText);
  verdict_->setWordWrap(true);
  verdict_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  verdict_->setContentsMargins(6, 2, 6, 4);
  verdict_->setMinimumWidth(1);
  // The causes come ranked.
  causes_->sortByColumn(-1, Qt::AscendingOrder);
  pages_->setMinimumHeight(chart_->minimumHeight());
  QWidget* invitation = invitationTo("comparePurpose", kPurpose,
                                     {actions_.chooseFile, actions_.chooseFolder, actions_.pasteLog,
                                      actions_.repeat, actions_.setMatch, actions_.resetMatches});
  for (QWidget* page :
       std::initializer_list<QWidget*>{chart_, errors_, difference_, channels_, causes_,
                                       makeMatchesPage(), positions_, nothing_, invitation}) {
    pages_->addWidget(page);
  }
  QToolButton* repair = buttonFor(actions_.repair, "repair");
  repair->hide();
  connect(actions_.repair, &QAction::enabledChanged, repair, &QWidget::setVisible);
  auto* content = new QWidget;
  QVBoxLayout* layout = columnIn(content);
  layout->addLayout(headlineOf(verdictArea_ = new ScrollingText(verdict_), {repair, step_}));
  layout->addWidget(progress_);
  layout->addWidget(bar_ = makeBar());
  layout->addWidget(pages_, 1);
  setContent(content);

  const auto select = [this](NodeId node, TensorId tensor) {
    const bool isOneOfSeveral = shown_->comparedGraph().nodes[node].outputs.size() > 1;
    document_.reveal({shown_->graph, {node}, isOneOfSeveral ? tensor : kNoTensor});
  };
  connect(step_, &NextStepButton::chosen, this, [this](NextStep step) {
    if (step == NextStep::RunToSelection) selectCulprit();
    Q_EMIT stepRequested(step);
  });
  connect(chart_, &ErrorChart::picked, this, select);
  connect(errors_, &TablePage::picked, this, select);
  connect(causes_, &TablePage::picked, this, select);
  connect(matches_, &TablePage::picked, this, select);
  connect(positions_, &TablePage::picked, &document, &Document::goToToken);
  connect(matches_, &TablePage::doubleClicked, this, [this] {
    if (matches_->currentIndex().siblingAtColumn(0).data().toString().isEmpty()) return;
    actions_.setMatch->trigger();
  });
  connect(tabs_, &QTabBar::currentChanged, this, &ComparePanel::followSelection);
  connect(&document, &Document::comparisonChanged, this, &ComparePanel::showState);
  refreshOn(&document, &Document::selectionChanged, &Document::historyChanged);
  showState();
}

QWidget* ComparePanel::makeBar() {
  setUpTabs(*tabs_, "compareTabs",
            {"Chart", "Errors", "Tensors", "Channels", "Causes", "Matches", "Tokens"});
  auto* bar = new QWidget;
  auto* row = new QHBoxLayout(bar);
  row->setContentsMargins(0, 0, 4, 0);
  row->setSpacing(4);
  row->addWidget(tabs_, 1, Qt::AlignBottom);
  row->addWidget(buttonFor(actions_.whatIf));
  row->addWidget(makeRoundingBox(document_));
  row->addWidget(reference_ = menuButton(
                     "Reference", {actions_.chooseFile, actions_.chooseFolder, actions_.pasteLog,
                                   actions_.runInTflite, actions_.repeat, actions_.tolerance,
                                   actions_.sideBySide}));
  row->addWidget(menuButton("Export", {actions_.exportReport, actions_.exportCulprit}));
  return bar;
}

QWidget* ComparePanel::makeMatchesPage() {
  auto* buttons = new QVBoxLayout;
  buttons->setContentsMargins(0, 4, 4, 0);
  buttons->setSpacing(3);
  for (QAction* action : {actions_.setMatch, actions_.removeMatch, actions_.resetMatches}) {
    QToolButton* button = buttonFor(action);
    button->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    buttons->addWidget(button);
  }
  buttons->addStretch();
  auto* page = new QWidget;
  auto* row = new QHBoxLayout(page);
  row->setContentsMargins({});
  row->addWidget(matches_, 1);
  row->addLayout(buttons);
  return page;
}

void ComparePanel::refresh() {
  showVerdict();
  followSelection();
}

void ComparePanel::showState() {
  const SessionState& state = document_.state();
  const Answer<Comparison>& answer = state.comparison;
  if ((answer.progress || answer.result) && !state.comparesOneRecord &&
      std::exchange(revealedFor_, state.revisions.reference) != state.revisions.reference)
    reveal();
  // Beside a result, a bar that comes and goes at once would only make it jump.
  progress_->watch(answer.progress,
                   answer.result ? InquiryBar::Entrance::Late : InquiryBar::Entrance::AtOnce);
  const bool isNew = shown_ != answer.result;
  if (isNew) {
    shown_ = answer.result;
    chart_->setComparison(shown_);
    errors_->setTable(shown_ ? errorTable(*shown_) : ComparisonTable(), shown_);
    causes_->setTable(shown_ ? causeTable(*shown_) : ComparisonTable(), shown_);
    matches_->setTable(shown_ ? matchTable(*shown_) : ComparisonTable(), shown_);
    const bool hasTokens = shown_ && shown_->tokens;
    positions_->setTable(hasTokens ? positionTable(*shown_->tokens) : ComparisonTable(), shown_);
    if (shown_) tabs_->setTabVisible(kTokens, hasTokens);
    channels_->setTable({}, nullptr);
    difference_->display({});
    const size_t leftOver =
        shown_ ? shown_->unmatched.size() + shown_->unmatchedReference.size() : 0;
    tabs_->setTabText(kMatches,
                      leftOver == 0 ? "Matches" : QString("Matches (%L1 left over)").arg(leftOver));
  }
  if (shown_) {
    const QString name = toQt(printable(shown_->referenceLabel));
    reference_->setText("Against " +
                        fontMetrics().elidedText(name, Qt::ElideMiddle, 130).replace('&', "&&") +
                        "  ");
  }
  bar_->setVisible(shown_ != nullptr);
  setAlarmed(shown_ && shown_->outcome != Diagnosis::Rounding &&
             shown_->outcome != Diagnosis::Unknown);
  refresh();
  if (isNew && shown_) announce();
}

void ComparePanel::showVerdict() {
  if (!document_.facts()) return showHint("Open a model to compare it with a reference");
  showContent();
  const Theme& theme = Theme::of(palette());
  const Answer<Comparison>& answer = document_.state().comparison;
  step_->offer(shown_ && !actions_.repair->isEnabled()
                   ? std::optional(stepAfter(*shown_, document_.state()))
                   : std::nullopt);
  verdictArea_->setVisible(shown_ || answer.progress || !answer.failure.empty());
  if (!shown_)
    return verdict_->setText(answer.progress ? "Comparing…"
                                             : toSentence(answer.failure).toHtmlEscaped());
  const QColor colour = shown_->outcome == Diagnosis::Rounding  ? theme.success
                        : shown_->outcome == Diagnosis::Unknown ? theme.warning
                                                                : theme.error;
  QString text = QString("%1<br><b style='color:%2'>%3</b>: %4.")
                     .arg(toHtml(shown_->distance), colour.name(), toHtml(shown_->headline),
                          toHtml(shown_->explanation));
  for (const std::string& caveat : shown_->caveats) text += " " + toHtml(caveat);
  for (const std::string& remark : shown_->remarks()) text += "<br>" + toHtml(remark);
  const Version& version = document_.state().versions[document_.state().version];
  if (!version.score.empty()) text += "<br>" + toHtml(version.title + ": " + version.score + ".");
  verdict_->setText(text);
}

void ComparePanel::followSelection() {
  if (!shown_) {
    nothing_->clear();
    return pages_->setCurrentIndex(document_.state().comparison.progress ? kNothing : kInvitation);
  }
  const TensorRef selected = document_.selectedTensor();
  // Inside a subgraph that holds the fault, its own comparison has the values.
  ComparisonPtr level = shown_;
  while (level->graph != selected.graph && level->inside) level = level->inside;
  const TensorId tensor = selected.graph == shown_->graph ? selected.tensor : kNoTensor;
  const std::optional<size_t> row = rowShowing(*level, selected);
  const ComparedTensor* found = row ? &level->tensors[*row] : nullptr;
  chart_->setCurrent(level == shown_ ? row : shown_->culpritRow);
  const int page = tabs_->currentIndex();
  QString lack;
  if ((page == kTensors || page == kChannels) && (!found || !found->isMeasured())) {
    lack = found ? "The two tensors differ in size" : "Select an operator that has a match";
  } else if (page == kTensors) {
    difference_->display(
        {level->worstRecord.tensors[*row],
         found->match.alignment.isExcerpt()
             ? StoredLayout()
             : inferLayout(*document_.facts(), {level->graph, found->match.tensor}),
         level->records > 1 ? level->worstRecord.name : "", found->local.axis(),
         found->account.channel >= 0 ? found->account.channel : kWholeAxis});
  } else if (page == kChannels) {
    channels_->setTable(channelErrorTable(*found), level);
    if (found->local.channels().empty()) lack = "This tensor has one value for each channel";
  } else if (page == kCauses && shown_->differences.empty() && shown_->losses.empty()) {
    lack = "No option or constant is known to differ, and no encoding was measured";
  }
  nothing_->setText(lack);
  pages_->setCurrentIndex(lack.isEmpty() ? page : kNothing);
  if (page == kErrors) errors_->follow(tensor);
  if (page == kMatches) matches_->follow(tensor);
}

void ComparePanel::selectCulprit() {
  const Comparison& inner = shown_->innermost();
  document_.reveal(Selection::of(NodeRef{inner.graph, *inner.culprit}));
}

void ComparePanel::announce() {
  if (!shown_->notices.empty()) Q_EMIT document_.remarked(toSentence(join(shown_->notices, "; ")));
  const int64_t revision = document_.state().revisions.reference;
  if (std::exchange(announcedFor_, revision) == revision || !shown_->culprit) return;
  selectCulprit();
  const Comparison& inner = shown_->innermost();
  if (inner.tensors[*inner.culpritRow].isMeasured()) tabs_->setCurrentIndex(kTensors);
}

}  // namespace cs

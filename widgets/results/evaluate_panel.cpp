#include "widgets/results/evaluate_panel.h"

#include <QMenu>
#include <QPushButton>
#include <QStackedWidget>
#include <QTabBar>

#include "core/diagnose/report/evaluation_report.h"
#include "core/diagnose/report/evaluation_tables.h"
#include "core/diagnose/report/token_report.h"
#include "widgets/compare/table_page.h"
#include "widgets/document.h"
#include "widgets/inquiry_bar.h"
#include "widgets/next_step.h"
#include "widgets/paragraph.h"
#include "widgets/parts.h"
#include "widgets/results/confusion_page.h"
#include "widgets/results/gallery.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

/// The tabs' pages, and then those that stand in for them.
enum Page : uint8_t {
  kRecords,
  kClasses,
  kConfusion,
  kOutputs,
  kPreprocessing,
  kTokens,
  kNothing,
  kInvitation
};

constexpr auto kPurpose =
    "To score the model, choose a data set with labels, or a reference model to hold its answers "
    "against.";

}  // namespace

EvaluatePanel::EvaluatePanel(Document& document)
    : Panel("evaluate", "Evaluate"),
      document_(document),
      actions_(document, *this),
      summary_(new Paragraph("score")),
      advice_(new Paragraph("advice")),
      followsAdvice_(new QPushButton("Prepare It So")),
      lead_(new QLabel),
      progress_(new InquiryBar("evaluateProgress")),
      tabs_(new QTabBar),
      pages_(new QStackedWidget),
      gallery_(new Gallery),
      classes_(new TablePage("classes")),
      confusion_(new ConfusionPage),
      outputs_(new TablePage("outputDistances")),
      tries_(new TablePage("preprocessing")),
      positions_(new TablePage("evaluatedPositions")),
      nothing_(hintLabel("nothingNoted")) {
  followsAdvice_->setObjectName("followsAdvice");
  lead_->setObjectName("lead");
  lead_->setTextFormat(Qt::RichText);
  lead_->setWordWrap(true);
  lead_->setMinimumWidth(1);
  for (QLabel* label : std::initializer_list<QLabel*>{summary_, advice_, lead_})
    label->setContentsMargins(6, 2, 6, 3);
  // They come ranked.
  for (TablePage* table : {classes_, outputs_, tries_, positions_})
    table->sortByColumn(-1, Qt::AscendingOrder);
  QWidget* invitation =
      invitationTo("evaluatePurpose", kPurpose,
                   {actions_.chooseFile, actions_.chooseFolder, actions_.chooseLabels,
                    actions_.chooseReference, actions_.evaluate});
  for (QWidget* page : std::initializer_list<QWidget*>{gallery_, classes_, confusion_, outputs_,
                                                       tries_, positions_, nothing_, invitation})
    pages_->addWidget(page);
  pages_->setMinimumHeight(90);
  auto* content = new QWidget;
  QVBoxLayout* layout = columnIn(content);
  layout->addLayout(headlineOf(summary_, {step_}));
  layout->addLayout(headlineOf(advice_, {followsAdvice_}));
  layout->addWidget(progress_);
  layout->addWidget(bar_ = makeBar());
  layout->addWidget(pages_, 1);
  layout->addWidget(lead_);
  setContent(content);

  connect(gallery_, &Gallery::picked, this, &EvaluatePanel::pick);
  connect(positions_, &TablePage::picked, &document, &Document::goToToken);
  connect(tabs_, &QTabBar::currentChanged, this, &EvaluatePanel::showPage);
  connect(lead_, &QLabel::linkActivated, this, &EvaluatePanel::comparisonRequested);
  connect(followsAdvice_, &QPushButton::clicked, this, [this] {
    actions_.changeInputs([options = shown_->betterPreprocessing()->options](
                              InputRequest& request) { request.image = options; });
  });
  connect(&document, &Document::evaluationChanged, this, &EvaluatePanel::showState);
  connect(&document, &Document::comparisonChanged, this, &EvaluatePanel::followComparison);
  showState();
  followComparison();
}

QWidget* EvaluatePanel::makeBar() {
  setUpTabs(*tabs_, "evaluateTabs",
            {"Records", "Classes", "Confusion", "Outputs", "Preprocessing", "Tokens"});
  auto* bar = new QWidget;
  auto* row = new QHBoxLayout(bar);
  row->setContentsMargins(0, 0, 4, 0);
  row->setSpacing(4);
  row->addWidget(tabs_, 1, Qt::AlignBottom);
  row->addWidget(menuButton("Choose", actions_.choices()));
  return bar;
}

void EvaluatePanel::showState() {
  const SessionState& state = document_.state();
  const Answer<Evaluation>& answer = state.evaluation;
  if (std::exchange(revealedFor_, state.revisions.evaluation) != state.revisions.evaluation)
    reveal();
  progress_->watch(answer.progress, InquiryBar::Entrance::AtOnce);
  if (std::exchange(shown_, answer.result) != answer.result) {
    gallery_->display(state);
    confusion_->display(shown_);
    const bool hasTokens = shown_ && shown_->tokens;
    positions_->setTable(hasTokens ? positionTable(*shown_->tokens) : ComparisonTable(), shown_);
    classes_->setTable(shown_ ? classTable(*shown_) : ComparisonTable(), shown_);
    outputs_->setTable(shown_ ? distanceTable(*shown_) : ComparisonTable(), shown_);
    tries_->setTable(shown_ ? preprocessingTable(*shown_) : ComparisonTable(), shown_);
    if (shown_) {
      tabs_->setTabVisible(kTokens, hasTokens);
      tabs_->setTabVisible(kRecords, !hasTokens);
      if (hasTokens || tabs_->currentIndex() == kTokens)
        tabs_->setCurrentIndex(hasTokens ? kTokens : kRecords);
      for (const Page page : {kClasses, kConfusion})
        tabs_->setTabVisible(page, !hasTokens && !shown_->scoreByClass().confusion.empty());
      tabs_->setTabVisible(kOutputs, !shown_->distances.empty());
      tabs_->setTabVisible(kPreprocessing, !shown_->tries.empty());
      if (!shown_->notices.empty())
        Q_EMIT document_.remarked(toSentence(printable(join(shown_->notices, "; "))));
    }
  }
  bar_->setVisible(shown_ != nullptr);
  refresh();
}

void EvaluatePanel::refresh() {
  if (!document_.facts()) return showHint("Open a model to score it on a data set");
  showContent();
  const Answer<Evaluation>& answer = document_.state().evaluation;
  summary_->say(shown_            ? toQt(join(summaryOf(*shown_), " "))
                : answer.progress ? "Evaluating…"
                                  : toSentence(answer.failure));
  summary_->setToolTip(shown_ ? toToolTip(toSentences(shown_->notices)) : "");
  advice_->say(shown_ ? toQt(adviceOn(*shown_)) : "", Theme::of(palette()).warning);
  followsAdvice_->setVisible(!advice_->isHidden());
  if (!shown_)
    step_->offer({});
  else
    step_->offer(shown_->reference ? NextStep::CompareOnAll : NextStep::ChooseReferenceModel);
  showPage();
}

void EvaluatePanel::showPage() {
  const bool isEmpty = shown_ && tabs_->currentIndex() == kRecords && shown_->noted.empty();
  nothing_->setText(isEmpty ? "No record is wrong, and none has changed" : "");
  if (!shown_)
    return pages_->setCurrentIndex(document_.state().evaluation.progress ? kNothing : kInvitation);
  pages_->setCurrentIndex(isEmpty ? kNothing : tabs_->currentIndex());
}

void EvaluatePanel::pick(int64_t record) {
  document_.postForModel([record, compares = shown_->reference.has_value()](Session& session) {
    compares ? session.askForComparisonOf(record) : session.selectRecord(record);
  });
  Q_EMIT recordPicked();
}

void EvaluatePanel::followComparison() {
  const SessionState& state = document_.state();
  const Answer<Comparison>& answer = state.comparison;
  const bool isOurs =
      state.comparesOneRecord && (answer.progress || answer.result || !answer.failure.empty());
  lead_->setVisible(isOurs);
  if (!isOurs) return followed_.reset();
  if (!answer.result)
    return lead_->setText(answer.progress ? "Comparing…"
                                          : toSentence(answer.failure).toHtmlEscaped());
  const Lead lead = leadOf(*answer.result);
  lead_->setText(QString("<b>Record %1</b>. %2 %3")
                     .arg(QString::number(state.inputs.record), toHtml(lead.sentence),
                          linkTo("compare", "Open in Compare")));
  if (std::exchange(followed_, answer.result) != answer.result && lead.node)
    document_.reveal(Selection::of(*lead.node));
}

}  // namespace cs

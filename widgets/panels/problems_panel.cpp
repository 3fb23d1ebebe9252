#include "widgets/panels/problems_panel.h"

#include <QComboBox>
#include <QGridLayout>
#include <QListWidget>
#include <QPushButton>

#include "core/diagnose/report/check_report.h"
#include "widgets/document.h"
#include "widgets/inquiry_bar.h"
#include "widgets/next_step.h"
#include "widgets/paragraph.h"
#include "widgets/parts.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr size_t kMostListed = 1000;

QString summaryOf(const Model& model, const CheckResult& result) {
  return toQt(checkSummary(model, result)) +
         (result.findings.size() > kMostListed ? " Only the first findings are listed." : "");
}

QColor colourOf(const CheckResult& result, const Theme& theme) {
  if (result.hasFault()) return theme.error;
  return result.isAllClear() ? theme.success : QColor();
}

}  // namespace

ProblemsPanel::ProblemsPanel(Document& document)
    : Panel("problems", "Problems"),
      document_(document),
      status_(new Paragraph("checked")),
      target_(new QComboBox),
      progress_(new InquiryBar("checkProgress")),
      list_(new QListWidget),
      hint_(hintLabel("nothingFound")),
      step_(new NextStepButton) {
  status_->setIndent(6);
  list_->setFrameShape(QFrame::NoFrame);
  list_->setIconSize({9, 9});
  list_->setWordWrap(true);
  list_->setSpacing(1);
  target_->setObjectName("target");
  target_->setToolTip("What the chosen runtime cannot run is a fault");
  target_->addItem("No target");
  target_->addItem("For TFLite", static_cast<int>(Target::Tflite));
  target_->addItem("For TFLite Micro", static_cast<int>(Target::Micro));
  auto* run = new QPushButton("Check a Run");
  run->setToolTip("Run the current inputs, and look for NaN, overflow and ruined quantization");
  auto* content = new QWidget;
  auto* layout = new QGridLayout(content);
  layout->setContentsMargins(0, 4, 4, 0);
  layout->setSpacing(4);
  layout->addWidget(status_, 0, 0);
  layout->addWidget(target_, 0, 1);
  layout->addWidget(run, 0, 2);
  layout->addWidget(step_, 0, 3);
  layout->addWidget(progress_, 1, 0, 1, 4);
  layout->addWidget(list_, 2, 0, 1, 4);
  layout->addWidget(hint_, 2, 0, 1, 4);
  layout->setRowStretch(2, 1);
  layout->setColumnStretch(0, 1);
  setContent(content);

  connect(run, &QPushButton::clicked, this, [this] {
    awaitsRun_ = true;
    document_.postForModel([](Session& session) { session.askForCheck(true); });
  });
  connect(target_, &QComboBox::currentIndexChanged, this, [this] {
    std::optional<Target> target;
    if (target_->currentData().isValid())
      target = static_cast<Target>(target_->currentData().toInt());
    document_.post([target](Session& session) { session.setTarget(target); });
  });
  connect(&document, &Document::modelChanged, this, [this] { awaitsRun_ = false; });
  connect(&document, &Document::checkChanged, this, &ProblemsPanel::showState);
  connect(list_, &QListWidget::currentRowChanged, this, [this](int row) {
    if (row >= 0 && row < std::ssize(findings_) && findings_[row].node)
      document_.reveal(Selection::of(*findings_[row].node));
    offerStep();
  });
  connect(step_, &NextStepButton::chosen, this, [this](NextStep step) {
    // The step is about the finding's operator, whatever has been selected since.
    const int row = std::max(list_->currentRow(), 0);
    list_->setCurrentRow(-1);
    list_->setCurrentRow(row);
    Q_EMIT stepRequested(step);
  });
}

void ProblemsPanel::refresh() {
  if (!document_.facts()) return showHint("Open a model to have it checked");
  showContent();
  // The check reads every weight, so it waits until the panel is looked at.
  if (document_.state().check != Answer<CheckResult>()) return;
  document_.postForModel([](Session& session) {
    const SessionState& state = session.state();
    if (state.check == Answer<CheckResult>()) session.askForCheck(state.checksRun);
  });
}

void ProblemsPanel::showState() {
  const SessionState& state = document_.state();
  if (!state.facts()) return;
  const QSignalBlocker quiet(target_);
  target_->setCurrentIndex(state.target ? target_->findData(static_cast<int>(*state.target)) : 0);
  const auto& [result, failure, progress] = state.check;
  progress_->watch(progress, InquiryBar::Entrance::Late);
  if (std::exchange(shown_, result) != result || !result) list(result.get());
  setAlarmed(result ? result->hasFault() : !state.facts()->problems().empty());
  offerStep();
  hint_->setVisible(result && findings_.empty());
  hint_->setText(
      state.checksRun
          ? "A model can run cleanly and still be wrong. To know, compare it with the original."
          : "Check a run, to look for NaN, overflow and ruined quantization too.");
  if (!progress && failure.empty() && result) {
    status_->say(summaryOf(state.facts()->model(), *result),
                 colourOf(*result, Theme::of(palette())));
  } else {
    status_->say(progress || failure.empty() ? "Checking…" : toSentence(failure));
  }
  invalidate();
}

void ProblemsPanel::list(const CheckResult* result) {
  findings_.clear();
  list_->clear();
  const ModelFacts& facts = *document_.facts();
  if (!result) return showCount(facts.problems().size() + facts.warnings().size());
  showCount(result->findings.size());
  findings_ = result->findings;
  std::ranges::stable_sort(findings_, std::greater(), &Finding::isFault);
  if (findings_.size() > kMostListed)
    findings_.erase(findings_.begin() + kMostListed, findings_.end());
  const Theme& theme = Theme::of(palette());
  for (const Finding& finding : findings_)
    (new QListWidgetItem(toSentence(finding.message(facts.model())), list_))
        ->setData(Qt::DecorationRole, finding.isFault() ? theme.error : theme.current);
  if (document_.state().checksRun && std::exchange(awaitsRun_, false) && result->hasFault())
    list_->setCurrentRow(0);
}

void ProblemsPanel::offerStep() {
  if (!shown_) return step_->offer({});
  const size_t row = std::max(list_->currentRow(), 0);
  step_->offer(row < findings_.size() ? stepAfter(findings_[row], document_.state())
                                      : NextStep::ChooseReference);
}

void ProblemsPanel::showCount(size_t count) {
  setWindowTitle(count == 0 ? "Problems" : QString("Problems (%L1)").arg(count));
}

}  // namespace cs

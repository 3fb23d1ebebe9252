#include "widgets/panels/problems_panel.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>

#include "widgets/document.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

ProblemsPanel::ProblemsPanel(Document& document)
    : Panel("problems", "Problems"),
      document_(document),
      status_(new QLabel),
      target_(new QComboBox),
      list_(new QListWidget) {
  status_->setObjectName("checked");
  status_->setTextFormat(Qt::PlainText);
  status_->setWordWrap(true);
  status_->setIndent(6);
  list_->setFrameShape(QFrame::NoFrame);
  list_->setIconSize({9, 9});
  list_->setWordWrap(true);
  list_->setSpacing(1);
  target_->setObjectName("target");
  target_->setToolTip("What the chosen runtime cannot run is a fault");
  target_->addItem("No target");
  target_->addItem("For TFLite", static_cast<int>(Target::Tflite));
  auto* run = new QPushButton("Check a Run");
  run->setToolTip("Look for NaN, infinity, float16 overflow and saturation on the current inputs");
  auto* content = new QWidget;
  auto* layout = new QGridLayout(content);
  layout->setContentsMargins(0, 2, 0, 0);
  layout->setSpacing(4);
  layout->addWidget(status_, 0, 0);
  layout->addWidget(target_, 0, 1);
  layout->addWidget(run, 0, 2);
  layout->addWidget(list_, 1, 0, 1, 3);
  layout->setColumnStretch(0, 1);
  setContent(content);

  connect(run, &QPushButton::clicked, this, [this] { check(true); });
  connect(target_, &QComboBox::currentIndexChanged, this, &ProblemsPanel::invalidate);
  // The full check reads every weight, so it waits until the panel is looked at.
  connect(&document, &Document::modelChanged, this, [this] {
    job_.cancel();
    findings_.clear();
    list_->clear();
    showCount(document_.facts()->problems().size() + document_.facts()->warnings().size());
    invalidate();
  });
  connect(list_, &QListWidget::currentRowChanged, this, [this](int row) {
    if (row >= 0 && row < std::ssize(findings_) && findings_[row].node)
      document_.reveal(Selection::of(*findings_[row].node));
  });
}

void ProblemsPanel::refresh() {
  if (!document_.facts()) return showHint("Open a model to have it checked");
  showContent();
  check(false);
}

void ProblemsPanel::check(bool runs) {
  const SessionState& state = document_.state();
  status_->setText("Checking…");
  std::optional<Target> target;
  if (target_->currentData().isValid())
    target = static_cast<Target>(target_->currentData().toInt());
  job_.start(
      [facts = document_.facts(), inputs = state.inputs.request, signature = state.signature,
       options = state.options, runs, target](const std::stop_token& stop) {
        if (!runs || !facts->problems().empty()) return checkFile(*facts, stop, target);
        const RecordsPtr records =
            openRecords(facts->sharedModel(), entryPoint(facts->model(), signature), inputs);
        return checkModel(
                   *facts,
                   {.records = records, .signature = signature, .options = options, .stop = stop},
                   target)
            .findings;
      },
      [this, runs](std::vector<Finding> findings) { list(std::move(findings), runs); },
      [this](const QString& message) { status_->setText(message); });
}

void ProblemsPanel::list(std::vector<Finding> findings, bool hasRun) {
  constexpr size_t kMostListed = 1000;
  const int64_t faults = std::ranges::count(findings, true, &Finding::isFault);
  status_->setText(toQt(
      fmt::format("{} and {} in the file{}.{}", plural(faults, "fault"),
                  plural(std::ssize(findings) - faults, "warning"), hasRun ? " and its run" : "",
                  findings.size() > kMostListed ? " Only the first are listed." : "")));
  showCount(findings.size());
  findings_.clear();
  list_->clear();
  std::ranges::stable_sort(findings, std::greater(), &Finding::isFault);
  findings_.assign(findings.begin(), findings.begin() + std::min(findings.size(), kMostListed));
  const Theme& theme = Theme::of(palette());
  for (const Finding& finding : findings_)
    (new QListWidgetItem(toSentence(finding.message(document_.facts()->model())), list_))
        ->setData(Qt::DecorationRole, finding.isFault() ? theme.error : theme.current);
  if (hasRun && faults > 0) list_->setCurrentRow(0);
}

void ProblemsPanel::showCount(size_t count) {
  setWindowTitle(count == 0 ? "Problems" : QString("Problems (%L1)").arg(count));
}

}  // namespace cs

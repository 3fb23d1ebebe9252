#include "widgets/passes/comparison_window.h"

#include <QComboBox>
#include <QLabel>

#include "widgets/document.h"
#include "widgets/text.h"

namespace cs {
namespace {

QString titleOf(const SessionState& state, int64_t version) {
  return version == 0 ? "As opened"
                      : QString("%1. %2").arg(QString::number(version),
                                              toQt(printable(state.versions[version].title)));
}

}  // namespace

ComparisonWindow::ComparisonWindow(Document& document, QWidget* parent)
    : ComparisonWindow(document, parent, new QComboBox, new QLabel) {}

ComparisonWindow::ComparisonWindow(Document& document, QWidget* parent, QComboBox* baseline,
                                   QLabel* current)
    : SideBySide(parent, {"Before", baseline}, {"After", current}),
      document_(document),
      baseline_(baseline),
      current_(current) {
  setWindowTitle("Before and After");
  baseline_->setObjectName("baseline");
  baseline_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  current_->setTextFormat(Qt::PlainText);
  current_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  connect(baseline_, &QComboBox::activated, this, &ComparisonWindow::compare);
  connect(&document, &Document::modelChanged, this, &ComparisonWindow::listVersions);
}

void ComparisonWindow::showEvent(QShowEvent*) { listVersions(); }

void ComparisonWindow::listVersions() {
  const SessionState& state = document_.state();
  baseline_->clear();
  for (int64_t version = 0; version < std::max<int64_t>(state.version, 1); ++version)
    baseline_->addItem(titleOf(state, version));
  baseline_->setCurrentIndex(baseline_->count() - 1);
  current_->setText(titleOf(state, state.version));
  compare();
}

void ComparisonWindow::compare() {
  const SessionState& state = document_.state();
  if (!isVisible() || !state.facts()) return;
  const std::vector<Version> steps(state.versions.begin() + baseline_->currentIndex(),
                                   state.versions.begin() + state.version + 1);
  job_.start(
      [steps, graph = document_.selection().graph](const std::stop_token& stop) {
        std::vector<EditLog> logs = unchangedLogs(steps[0].facts->model());
        for (const Version& step : std::span(steps).subspan(1)) logs = chained(logs, *step.logs);
        const std::array facts{steps.front().facts, steps.back().facts};
        return Content{facts,
                       std::make_shared<ModelDiff>(
                           diffModels(*facts[0], *facts[1], counterpartsIn(logs), stop)),
                       graph};
      },
      [this](Content content) { display(std::move(content)); });
}

}  // namespace cs

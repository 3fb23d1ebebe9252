#include "widgets/panels/profile_panel.h"

#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>

#include "core/base/error.h"
#include "core/workspace/colourings.h"
#include "core/workspace/device_commands.h"
#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/next_step.h"
#include "widgets/panels/operator_table.h"
#include "widgets/parts.h"
#include "widgets/text.h"

namespace cs {
namespace {

/// Empty without a device's profile.
std::string deviceMetricOf(const SessionState& state) {
  for (const ColouringChoice& choice : colouringChoices(state)) {
    if (unitOfDeviceMetric(choice.name)) return choice.name;
  }
  return {};
}

}  // namespace

ProfilePanel::ProfilePanel(Document& document)
    : Panel("profile", "Profile"),
      document_(document),
      table_(new OperatorTable(document, {"Time", "MACs"})),
      hint_(hintLabel("profile hint")),
      source_(plainLabel("profile source")) {
  hint_->setText(
      "Run the model (F5) to see the time of each operator here. For a device's, open what TFLite "
      "Micro's profiler or benchmark_model printed.");
  source_->setWordWrap(true);
  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(6, 2, 6, 2);
  bar->setSpacing(6);
  bar->addWidget(buttonFor(makeAction(this, "Open Device Profile…",
                                      "Read the times that a device has printed from a file",
                                      [this] { askForDeviceProfile(); }),
                           "open profile"));
  bar->addWidget(buttonFor(
      makeAction(this, "Paste", "Read them from the clipboard", [this] { pasteDeviceProfile(); }),
      "paste profile"));
  bar->addWidget(source_, 1);
  NextStepButton* step = makeStepButton();
  bar->addWidget(step);
  auto* content = new QWidget;
  QVBoxLayout* column = columnIn(content);
  column->addLayout(bar);
  column->addWidget(table_, 1);
  column->addWidget(hint_, 1);
  setContent(content);
  step->offer(NextStep::Simplify);
  connect(&document, &Document::modelChanged, source_, &QLabel::clear);
  refreshOn(&document, &Document::modelChanged, &Document::valuesChanged, &Document::metricsChanged,
            &Document::comparisonChanged);
}

void ProfilePanel::askForDeviceProfile() {
  askWhatToOpen(*this, "Open Device Profile", "Logs (*.log *.txt *.csv)",
                [this](const QString& path) { readDeviceProfile(path, {}); });
}

void ProfilePanel::pasteDeviceProfile() {
  readDeviceProfile({}, QGuiApplication::clipboard()->text());
}

void ProfilePanel::readDeviceProfile(const QString& path, const QString& text) {
  document_.query(this, [=, this](Session& session) -> std::function<void()> {
    const DeviceProfile profile =
        path.isEmpty()
            ? withContext(
                  "The clipboard",
                  [&] { return cs::readDeviceProfile(session.facts(), text.toStdString()); })
            : loadDeviceProfile(session.facts(), path.toStdString());
    showDeviceProfile(session, profile);
    std::vector<std::string> remarks = profile.notices;
    remarks.insert(remarks.begin(), summaryOf(profile));
    return [=, this] {
      const QString name = path.isEmpty() ? "Pasted log" : QFileInfo(path).fileName();
      source_->setText(name + ": " + toQt(join(remarks, "; ")));
      reveal();
    };
  });
}

void ProfilePanel::refresh() {
  if (!document_.facts()) return showHint("Open a model to see the time of each operator");
  const std::string device = deviceMetricOf(document_.state());
  const bool hasRun = document_.state().run.timeline.size() > 0;
  std::vector<std::string> scales = {"MACs"};
  if (hasRun) scales.insert(scales.begin(), "Time");
  if (!device.empty()) scales.insert(scales.begin(), device);
  const bool hasTimes = scales.size() > 1;
  table_->setVisible(hasTimes);
  hint_->setVisible(!hasTimes);
  showContent();
  if (!hasTimes) return;
  if (std::exchange(leading_, scales[0]) != scales[0]) table_->sortByFirstScale();
  table_->setScales(std::move(scales));
  table_->refresh();
}

}  // namespace cs

#include "widgets/compare/compare_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QSortFilterProxyModel>
#include <QTableView>

#include "core/analysis/compare/comparison_csv.h"
#include "core/base/atomic_file.h"
#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/list_table.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr auto kInvitation =
    "Choose another version of the model, or tensors dumped from a run, to find the operator to "
    "blame.";

/// As noise against signal, so that the worst operator is the hottest. Far below is all alike.
void publishNoise(Session& session, const Comparison& comparison) {
  constexpr double kQuietest = -60;
  for (const ComparedTensor& tensor : comparison.tensors) {
    if (!tensor.misfit.empty()) continue;
    session.publish(
        {"Local noise, dB", {0, tensor.node}, std::max(-tensor.local.whole().sqnr(), kQuietest)});
    session.publish({"Total noise, dB",
                     {0, tensor.node},
                     std::max(-tensor.accumulated.whole().sqnr(), kQuietest)});
  }
}

}  // namespace

ComparePanel::ComparePanel(Document& document)
    : Panel("compare", "Compare"),
      document_(document),
      verdict_(new QLabel),
      again_(new QPushButton("Again")),
      cancel_(new QPushButton("Cancel")),
      export_(new QPushButton("CSV…")) {
  auto* file = new QPushButton("Reference…");
  auto* folder = new QPushButton("Folder…");
  verdict_->setObjectName("culprit");
  verdict_->setTextFormat(Qt::PlainText);
  verdict_->setWordWrap(true);
  verdict_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  verdict_->setMinimumWidth(1);
  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(6, 2, 4, 4);
  bar->setSpacing(4);
  bar->addWidget(verdict_, 1);
  for (QPushButton* button : {file, folder, again_, cancel_, export_}) bar->addWidget(button);
  auto* content = new QWidget;
  auto* layout = new QVBoxLayout(content);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(makeTable(), 1);
  setContent(content);
  showHint("Open a model to compare it with a reference");

  connect(file, &QPushButton::clicked, this, &ComparePanel::chooseReference);
  connect(folder, &QPushButton::clicked, this, [this] {
    askForFolder(*this, "Folder of Reference Tensors",
                 [this](const QString& path) { start(path.toStdString()); });
  });
  connect(again_, &QPushButton::clicked, this, [this] { start(std::string(reference_)); });
  connect(cancel_, &QPushButton::clicked, this, [this] { forget(kInvitation); });
  connect(export_, &QPushButton::clicked, this, &ComparePanel::exportCsv);
  // A change of model changes the inputs too.
  connect(&document, &Document::inputsChanged, this, [this] {
    forget(kInvitation);
    showContent();
  });
}

QTableView* ComparePanel::makeTable() {
  auto* table = new QTableView;
  auto* sorted = new QSortFilterProxyModel(table);
  sorted->setSourceModel(&model_);
  sorted->setSortRole(ComparisonModel::kSortRole);
  table->setModel(sorted);
  styleAsList(*table);
  table->setSelectionMode(QAbstractItemView::SingleSelection);
  table->horizontalHeader()->setStretchLastSection(true);
  table->horizontalHeader()->resizeSection(ComparisonModel::kIndex, 48);
  table->horizontalHeader()->resizeSection(ComparisonModel::kOperator, 150);
  connect(table->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [=, this](const QItemSelection& rows) {
            if (rows.isEmpty() || !model_.comparison()) return;
            const ComparedTensor& tensor =
                model_.comparison()->tensors[sorted->mapToSource(rows.first().topLeft()).row()];
            document_.reveal(Selection::of(NodeRef{0, tensor.node}));
          });
  return table;
}

void ComparePanel::chooseReference() {
  askWhatToOpen(*window(), "Reference", "Models and tensors (*.circle *.tflite *.npz *.npy)",
                [this](const QString& path) { start(path.toStdString()); });
}

void ComparePanel::start(const std::string& reference) {
  reveal();
  reference_ = reference;
  const SessionState& state = document_.state();
  if (state.entry.graph != 0) return forget("Only the signature of subgraph 0 can be compared.");
  forget("Comparing with " + toQt(fileNameOf(reference)) + "…");
  again_->hide();
  cancel_->show();
  job_.start(
      [model = state.facts()->sharedModel(), reference, label = fileNameOf(state.path),
       inputs = state.inputs.request](const std::stop_token& stop) {
        return compare(model, openReference(reference),
                       {.label = label, .inputs = inputs, .stop = stop});
      },
      [this](Comparison comparison) { finish(std::move(comparison)); },
      [this](const QString& message) { forget(message); });
}

void ComparePanel::finish(Comparison comparison) {
  const auto result = std::make_shared<const Comparison>(std::move(comparison));
  QString verdict = toSentence(result->verdict);
  if (!result->unmatched.empty() || !result->unmatchedReference.empty()) {
    verdict += QString(" Left unmatched: %L1 here, %L2 in the reference.")
                   .arg(result->unmatched.size())
                   .arg(result->unmatchedReference.size());
  }
  forget(verdict);
  model_.setComparison(document_.facts()->sharedModel(), result);
  export_->setEnabled(true);
  document_.postForModel([result](Session& session) { publishNoise(session, *result); });
  if (result->culprit) document_.reveal(Selection::of(NodeRef{0, *result->culprit}));
}

void ComparePanel::forget(const QString& reason) {
  job_.cancel();
  model_.setComparison(nullptr, nullptr);
  verdict_->setText(reason);
  cancel_->hide();
  again_->setVisible(!reference_.empty());
  export_->setEnabled(false);
}

void ComparePanel::exportCsv() {
  const FactsPtr facts = document_.facts();
  const ComparisonPtr comparison = model_.comparison();
  askWhereToSave(*this, "Export Comparison", "comparison.csv", {"CSV table (*.csv)"},
                 [=, this](const QString& path) {
                   document_.post([=](Session&) {
                     writeFile(path.toStdString(), comparisonAsCsv(facts->graph(0), *comparison));
                   });
                 });
}

}  // namespace cs

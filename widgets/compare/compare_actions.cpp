#include "widgets/compare/compare_actions.h"

#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>
#include <QInputDialog>
#include <QMenu>

#include "core/diagnose/report/culprit_export.h"
#include "core/diagnose/report/formats.h"
#include "core/format/model_file.h"
#include "core/quantize/repair.h"
#include "core/workspace/session_commands.h"
#include "widgets/compare/capture_dialog.h"
#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/parts.h"
#include "widgets/passes/side_by_side.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr auto kReferenceFiles =
    "Models, tensors and logs (*.circle *.tflite *.litertlm *.task *.keras *.h5 *.onnx *.pt2 *.npz "
    "*.npy *.log *.txt "
    "*.csv)";

QLabel* makeHeading(const std::string& text) {
  QLabel* label = plainLabel("");
  label->setText(toQt(printable(text)));
  return label;
}

ReferenceSource logOnClipboard() {
  return {.path = "the pasted log",
          .log = std::make_shared<std::string>(QGuiApplication::clipboard()->text().toStdString())};
}

}  // namespace

CompareActions::CompareActions(Document& document, QWidget& panel)
    : chooseFile(
          makeAction(this, "&Compare with…",
                     "Another model, also of Keras, ONNX or PyTorch, an .npz or a serial log",
                     [this] { askForReference(); })),
      chooseFolder(makeAction(
          this, "Use a &Folder of Tensors…", ".npy, raw or text files, one a layer",
          [this] {
            askForFolder(*panel_.window(), "Folder of Reference Tensors",
                         [this](const QString& path) { compareWith({path.toStdString()}); });
          })),
      pasteLog(makeAction(this, "&Paste a Serial Log", "Compare with the numbers on the clipboard",
                          [this] { compareWith(logOnClipboard()); })),
      runInTflite(makeAction(this, "Compare with Real TF&Lite…",
                             "Run the model's file in TFLite itself, with kernels of your choice",
                             [this] { askToCapture(document_.state().path); })),
      repeat(makeAction(this, "Compare &Again",
                        "Read the reference anew, and use the current inputs",
                        [this] { compareWith(document_.state().referenceSource); })),
      tolerance(makeAction(this, "Set the &Tolerance…", "The SQNR that the outputs must reach",
                           [this] { askForTolerance(); })),
      whatIf(makeAction(this, "&What If",
                        "Put the reference's result in place of the selected operator's, and see "
                        "whether the output recovers",
                        [this] { askWhatIf(); })),
      repair(makeAction(
          this, "Repa&ir",
          "Quantize the float reference anew on the inputs, with repairs, and compare again",
          [this] { repairModel(); })),
      setMatch(makeAction(this, "&Set Match…",
                          "Choose the reference's tensor for the selected operator",
                          [this] { askForMatch(); })),
      removeMatch(makeAction(this, "Re&move Match",
                             "Leave the selected operator's result unmatched",
                             [this] { correct(Correction{selectedResult()}); })),
      resetMatches(makeAction(this, "&Reset Matches",
                              "Drop the matches that you have set or removed",
                              [this] { correct(std::nullopt); })),
      sideBySide(makeAction(this, "Side &by Side",
                            "List and show how another model differs from this one",
                            [this] { askForSideBySide(); })),
      exportReport(makeAction(this, "&Export Report…", "As a web page, CSV or JSON",
                              [this] { askWhereToExport(); })),
      exportCulprit(makeAction(this, "Export C&ulprit…", "As a small model, with its inputs",
                               [this] { askWhereToSaveCulprit(); })),
      document_(document),
      panel_(panel) {
  chooseFile->setIconText("Choose a File…");
  chooseFolder->setIconText("Choose a Folder…");
  chooseFile->setShortcut(Qt::CTRL | Qt::Key_K);
  pasteLog->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_K);
  connect(&document, &Document::comparisonChanged, this, &CompareActions::update);
  connect(&document, &Document::historyChanged, this, &CompareActions::update);
  connect(&document, &Document::selectionChanged, this, &CompareActions::update);
  update();
}

void CompareActions::addTo(QMenu& menu) const {
  for (const QList<QAction*>& group :
       {QList{chooseFile, chooseFolder, pasteLog, runInTflite, repeat},
        {tolerance, whatIf, sideBySide, repair},
        {setMatch, removeMatch, resetMatches},
        {exportReport, exportCulprit}}) {
    menu.addActions(group);
    menu.addSeparator();
  }
}

void CompareActions::compareWith(ReferenceSource source) {
  document_.post(
      [source = std::move(source)](Session& session) { session.askForComparison(source); });
}

void CompareActions::correct(std::optional<Correction> correction) {
  document_.postForModel([correction, reference = document_.state().reference](Session& session) {
    if (session.state().reference != reference) return;
    std::vector<Correction> corrections;
    if (correction) {
      corrections = session.state().corrections;
      std::erase_if(corrections,
                    [&](Correction each) { return each.tensor == correction->tensor; });
      corrections.push_back(*correction);
    }
    session.setCorrections(std::move(corrections));
    session.askForComparison();
  });
}

void CompareActions::askWhatIf() {
  document_.postForModel([node = document_.selection().node().node](Session& session) {
    session.setWhatIf(node);
    session.askForComparison();
  });
}

void CompareActions::askForTolerance() {
  auto* dialog = new QInputDialog(panel_.window());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Tolerance");
  dialog->setLabelText(
      "The SQNR in dB that the outputs must reach.\nThose below 10 dB never pass.");
  dialog->setDoubleRange(OutputGap::kLeastDb, kExactDb);
  dialog->setDoubleDecimals(1);
  dialog->setDoubleValue(document_.state().toleranceDb.value_or(OutputGap::kLeastDb));
  connect(dialog, &QInputDialog::doubleValueSelected, this, [this](double db) {
    document_.post([db](Session& session) {
      session.setTolerance(db > OutputGap::kLeastDb ? std::optional(db) : std::nullopt);
      if (!session.state().referenceSource.isEmpty()) session.askForComparison();
    });
  });
  dialog->open();
}

void CompareActions::askForReference() {
  if (!document_.state().reference)
    startDialogsBeside(QString::fromStdString(document_.state().path));
  askWhatToOpen(*panel_.window(), "Reference", kReferenceFiles, [this](const QString& chosen) {
    const std::string path = chosen.toStdString();
    isFrameworkModel(path) ? askToCapture(path) : compareWith({path});
  });
}

void CompareActions::askToCapture(const std::string& path) {
  askHowToCapture(*panel_.window(), path, [this, path](const Capturing& how) {
    compareWith({.path = path, .capturing = how});
  });
}

TensorId CompareActions::selectedResult() const {
  const FactsPtr facts = document_.facts();
  const Selection& selection = document_.selection();
  if (!facts || selection.nodes.empty() || selection.graph != document_.state().entry.graph)
    return kNoTensor;
  const Node& node = facts->node(selection.node());
  const TensorId id =
      std::ranges::count(node.outputs, selection.tensor) > 0 ? selection.tensor : node.output();
  return facts->graph(selection.graph).hasTensor(id) ? id : kNoTensor;
}

void CompareActions::update() {
  const SessionState& state = document_.state();
  const ComparisonPtr& comparison = state.comparison.result;
  const bool hasModel = document_.facts() != nullptr;
  const bool hasResult = selectedResult() != kNoTensor;
  const auto row =
      comparison && hasResult ? comparison->rowOf(document_.selection().node().node) : std::nullopt;
  for (QAction* action : {chooseFile, chooseFolder, pasteLog, tolerance})
    action->setEnabled(hasModel);
  repeat->setEnabled(hasModel && !state.referenceSource.isEmpty());
  whatIf->setEnabled(row && comparison->tensors[*row].isMeasured());
  const bool mayBeQuantizing = comparison && (comparison->outcome == Diagnosis::Encoding ||
                                              comparison->outcome == Diagnosis::Input ||
                                              comparison->outcome == Diagnosis::Differs);
  repair->setEnabled(mayBeQuantizing && state.reference &&
                     canRepair(*document_.facts(), *state.reference));
  setMatch->setEnabled(state.reference && hasResult);
  removeMatch->setEnabled(row.has_value());
  resetMatches->setEnabled(!state.corrections.empty());
  sideBySide->setEnabled(hasModel);
  runInTflite->setEnabled(hasModel && !state.path.empty());
  exportReport->setEnabled(comparison != nullptr);
  exportCulprit->setEnabled(comparison && comparison->culprit);
}

void CompareActions::repairModel() {
  document_.post(
      [](Session& session) {
        session.repair();
        session.askForComparison();
      },
      "Repairing");
}

void CompareActions::askForMatch() {
  const TensorId tensor = selectedResult();
  const int32_t graph = document_.selection().graph;
  const ReferencePtr reference = document_.state().reference;
  const TensorType& type = document_.facts()->types(graph).type(tensor);
  const std::vector<int32_t> candidates =
      isSaneShape(type.shape) ? candidatesFor(type, *reference) : std::vector<int32_t>();
  if (candidates.empty()) {
    Q_EMIT document_.remarked(
        QString("No tensor of the reference fits %1").arg(toQt(formatType(type))));
    return;
  }
  QStringList names;
  for (const int32_t index : candidates)
    names.append(
        QString("%1.  %2").arg(names.size() + 1).arg(toQt(printable(reference->labelOf(index)))));
  auto* dialog = new QInputDialog(panel_.window());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Set Match");
  dialog->setOption(QInputDialog::UseListViewForComboBoxItems);
  dialog->setLabelText(
      QString("<p>The reference's tensor for <b>%1</b>, of those that fit its size:</p>")
          .arg(toHtml(nodeLabel(document_.facts()->model(), document_.selection().node()))));
  dialog->setComboBoxItems(names);
  const FactsPtr facts = document_.facts();
  connect(dialog, &QInputDialog::textValueSelected, this, [=, this](const QString& name) {
    if (document_.facts() == facts && document_.state().reference == reference)
      correct(Correction{tensor, candidates[names.indexOf(name)]});
  });
  dialog->open();
}

void CompareActions::askForSideBySide() {
  const ReferencePtr reference = document_.state().reference;
  if (reference && reference->model) return showSideBySide(reference->label, reference->model);
  startDialogsBeside(QString::fromStdString(document_.state().path));
  askWhatToOpen(*panel_.window(), "Side by Side with",
                "Models (*.circle *.tflite *.litertlm *.task)",
                [this](const QString& path) { showSideBySide(path.toStdString(), nullptr); });
}

void CompareActions::showSideBySide(const std::string& path, const ModelPtr& loaded) {
  job_.start(
      [path, loaded, ours = document_.facts(),
       graph = document_.selection().graph](const std::stop_token& stop) {
        const auto theirs = std::make_shared<const ModelFacts>(
            loaded ? loaded : std::make_shared<Model>(loadModel(path, stop)), stop);
        return SideBySide::Content{
            {theirs, ours}, std::make_shared<ModelDiff>(diffModels(*theirs, *ours, stop)), graph};
      },
      [this, path, own = document_.state().path](SideBySide::Content content) {
        delete sideBySide_;
        auto* view = new SideBySide(&panel_, {"Reference", makeHeading(fileNameOf(path))},
                                    {"Model", makeHeading(fileNameOf(own))});
        sideBySide_ = view;
        view->setAttribute(Qt::WA_DeleteOnClose);
        view->setWindowTitle("Reference and Model");
        view->show();
        view->display(std::move(content));
      },
      [this](const QString& message) { Q_EMIT document_.failed(message); });
}

void CompareActions::askWhereToExport() {
  const ComparisonPtr comparison = document_.state().comparison.result;
  askWhereToSave(*panel_.window(), "Export Report",
                 QFileInfo(toQt(comparison->label)).completeBaseName() + "-report",
                 {"Web page (*.html)", "Table (*.csv)", "JSON, with every channel (*.json)"},
                 [this, comparison](const QString& path) {
                   save([comparison, file = path.toStdString()](const SessionState& state) {
                     requireNotOpen(state, {file});
                     saveReport(*comparison, file);
                     return fileNameOf(file);
                   });
                 });
}

void CompareActions::askWhereToSaveCulprit() {
  const ComparisonPtr comparison = document_.state().comparison.result;
  askWhereToSaveModel(*panel_.window(), "Export Culprit", "culprit", comparison->model->format,
                      [this, comparison](const QString& path) {
                        save([comparison, file = path.toStdString()](const SessionState& state) {
                          requireNotOpen(state, culpritFiles(file));
                          SavedCulprit saved = saveCulprit(*comparison, file);
                          for (std::string& each : saved.paths) each = fileNameOf(each);
                          saved.notices.insert(saved.notices.begin(), join(saved.paths));
                          return join(saved.notices, "; ");
                        });
                      });
}

void CompareActions::save(std::function<std::string(const SessionState&)> write) {
  const auto written = std::make_shared<std::string>();
  document_.post(
      [written, write = std::move(write)](Session& session) { *written = write(session.state()); },
      "Exporting",
      [&document = document_, written] {
        if (!written->empty()) Q_EMIT document.remarked(toQt("Saved " + *written));
      });
}

}  // namespace cs

#include "widgets/tensor/tensor_actions.h"

#include <QMenu>

#include "core/data/tensor_export.h"
#include "core/ir/constant.h"
#include "core/run/replacement_values.h"
#include "core/workspace/session_commands.h"
#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/tensor/element_bar.h"
#include "widgets/text.h"

namespace cs {
namespace {

/// The end of a tensor's name, as a harmless file name.
QString fileNameFor(const QString& tensorName) {
  QString name = tensorName.right(60);
  for (QChar& c : name) c = c.isLetterOrNumber() ? c : '_';
  return name;
}

}  // namespace

TensorActions::TensorActions(ShownTensor& shown, Document& document, QWidget* owner)
    : QObject(owner),
      menu(new QMenu(owner)),
      pin(new QAction("Pin", this)),
      fit(new QAction("&Fit Picture\tSpace", this)),
      fill(new QAction("F&ill…", this)),
      load(new QAction("&Load from File…", this)),
      undo(new QAction("&Undo Edit", this)),
      keep(new QAction("&Keep in Model", this)),
      findNan(new QAction("Find First &NaN", this)),
      shown_(shown),
      document_(document),
      owner_(owner) {
  const auto addToggle = [&](const QString& text, void (ShownTensor::*set)(bool)) {
    QAction* action = menu->addAction(text, &shown, set);
    action->setCheckable(true);
    return action;
  };
  menu->setObjectName("tensorMenu");
  undo->setObjectName("undoEdit");
  keep->setObjectName("keepEdit");
  keep->setToolTip("Make the edited weights the model's own, so that they are saved with it");
  findNan->setObjectName("findNan");
  stored_ = addToggle("Show &Stored Integers", &ShownTensor::setShowsStored);
  addToggle("Mark &Clipped Values", &ShownTensor::setMarksClipped);
  addToggle("&Grey Scale", &ShownTensor::setGrey);
  menu->addAction("&Reset Range", &shown, &ShownTensor::resetRange);
  menu->addActions({fit, findNan});
  menu->addSeparator();
  element_ = menu->addAction("&Edit Element\tF2", this, [this] { askForElement({}); });
  menu->addActions({fill, load, undo, keep});
  menu->addSeparator();
  export_ = menu->addAction("E&xport…", this, &TensorActions::askForExport);

  pin->setCheckable(true);
  pin->setToolTip("Keep watching this tensor");
  findNan->setToolTip("Run again, and stop at the operator that makes the first NaN");
  fill->setIconText("Fill…");
  load->setIconText("Load from File…");
  connect(pin, &QAction::triggered, this,
          [this] { document_.togglePinned(shown_.subject().tensor); });
  connect(fill, &QAction::triggered, this, &TensorActions::askForFill);
  connect(load, &QAction::triggered, this, &TensorActions::askForFile);
  connect(undo, &QAction::triggered, this,
          [this] { document_.postForModel(&Session::undoReplacement, "Undoing the edit"); });
  connect(keep, &QAction::triggered, this, [this] {
    document_.postForModel([](Session& session) {
      for (const std::string& notice : session.keepReplacedWeights())
        session.listener().printed("note: " + printable(notice) + '\n', false);
    });
  });
  connect(findNan, &QAction::triggered, this,
          [this] { document_.postForModel(runToFirstNan, "Running"); });
  connect(&shown, &ShownTensor::statisticsChanged, this, &TensorActions::refresh);
  connect(&shown, &ShownTensor::editRequested, this, &TensorActions::askForElement);
  connect(&shown, &ShownTensor::selectionChanged, this, &TensorActions::refresh);
  connect(&document, &Document::runChanged, this, &TensorActions::refresh);
  refresh();
}

bool TensorActions::awaitsValue() const {
  const ShownTensor::Subject& subject = shown_.subject();
  const NodeRef current = document_.state().run.current();
  return !subject.value && subject.tensor.tensor != kNoTensor && current.node != kNoNode &&
         current.graph == subject.tensor.graph &&
         std::ranges::count(document_.facts()->node(current).outputs, subject.tensor.tensor) > 0;
}

bool TensorActions::isEditable() const {
  return shown_.subject().tensor.tensor != kNoTensor &&
         document_.state().run.phase != RunStatus::Phase::Running &&
         (shown_.hasElements() || awaitsValue());
}

void TensorActions::refresh() {
  const ShownTensor::Subject& subject = shown_.subject();
  pin->setEnabled(subject.tensor.tensor != kNoTensor);
  pin->setChecked(std::ranges::count(document_.pinned(), subject.tensor) > 0);
  stored_->setEnabled(subject.value && subject.value.type().isQuantized());
  element_->setEnabled(isEditable() && shown_.selected() >= 0);
  fill->setEnabled(isEditable());
  load->setEnabled(isEditable());
  export_->setEnabled(shown_.hasElements());

  const RunStatus& run = document_.state().run;
  const std::vector<TensorRef>& edited = run.edited;
  // Running again would drop the edits.
  findNan->setEnabled(shown_.statistics() && shown_.statistics()->whole.nans > 0 &&
                      edited.empty() && subject.tensor.tensor != kNoTensor &&
                      !document_.facts()->isConstant(subject.tensor) &&
                      run.stop.reason != Stop::Reason::Breakpoint);
  undo->setEnabled(!edited.empty());
  keep->setEnabled(!replacedWeights(document_.state()).empty());
  if (edited.empty()) return;
  const std::string name =
      tensorLabel(document_.facts()->graph(edited.back().graph), edited.back().tensor);
  undo->setToolTip("<qt>" + QString("Undo the last edit, of %1").arg(toHtml(printable(name))));
}

QString TensorActions::kindOfNumber() const {
  const TensorRef tensor = shown_.subject().tensor;
  if (!document_.facts()->shownType(tensor).isQuantized()) return {};
  return shown_.showsStored() ? " (stored)" : " (real)";
}

void TensorActions::edit(Change change) {
  document_.query(
      this, [this, change = std::move(change), tensor = shown_.subject().tensor](Session& session) {
        const Value old = session.value(tensor);
        Tensor target = session.facts().graph(tensor.graph).tensors[tensor.tensor];
        target.type = old ? old.type() : valueTypeOf(target);
        if (old) target.signature.clear();
        if (old) target.hasRank = true;
        std::vector<std::string> notices;
        session.replaceValue(tensor, change(session, old, target, notices));
        return [this, notices] {
          if (!notices.empty()) Q_EMIT document_.remarked(toSentence(join(notices, "; ")));
        };
      });
}

void TensorActions::askForElement(const QString& typed) {
  if (!element_->isEnabled()) return;
  const int64_t position = shown_.selected();
  bar_->ask(shown_.indexAt(position) + kindOfNumber() + " =",
            typed.isEmpty() ? shown_.numberAt(position, 7) : typed, typed.isEmpty(),
            [this, position](const QString& text) {
              edit([position, text = text.toStdString(), isStored = shown_.showsStored()](
                       Session&, const Value& old, const Tensor&, auto&) {
                return withElement(old, position, text, isStored);
              });
            });
}

void TensorActions::askForFill() {
  bar_->ask("Fill with" + kindOfNumber(), "0", true, [this](const QString& text) {
    edit([text = text.toStdString(), isStored = shown_.showsStored()](Session&, const Value&,
                                                                      const Tensor& target, auto&) {
      return filledValue(target.type, text, isStored);
    });
  });
}

void TensorActions::askForFile() {
  askWhatToOpen(*owner_, "Load Tensor", kTensorFiles,
                [this, tensor = shown_.subject().tensor](const QString& path) {
                  if (tensor != shown_.subject().tensor) return;
                  edit([=](Session& session, const Value&, const Tensor& target,
                           std::vector<std::string>& notices) {
                    return loadedValue(path.toStdString(), session.facts().model(), tensor, target,
                                       notices);
                  });
                });
}

void TensorActions::askForExport() {
  const TensorView view = shown_.view();
  const bool asReals = !shown_.showsStored();
  QString form = toQt(formatType(
      {view.value().type().isQuantized() && asReals ? DType::Float32 : view.value().dtype(),
       view.shape()}));
  if (view.layout()) form += ' ' + toQt(nameOf(*view.layout()));
  QStringList filters{"NumPy array (*.npy)"};
  if (view.value().dtype() != DType::String) filters << "Text (*.csv)" << "Raw bytes (*.bin)";
  askWhereToSave(*owner_, QString("Export as %1").arg(form),
                 fileNameFor(shown_.subject().name) + ".npy", filters,
                 [=, this](const QString& path) {
                   document_.query(this, [=, this](Session& session) {
                     requireNotOpen(session.state(), {path.toStdString()});
                     exportValue(path.toStdString(), view.copy(asReals));
                     return [=, this] {
                       Q_EMIT document_.remarked(QString("Exported %1 to %2").arg(form, path));
                     };
                   });
                 });
}

}  // namespace cs

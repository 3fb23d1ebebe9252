#include "widgets/passes/edit_actions.h"

#include <fmt/format.h>

#include <QFileInfo>

#include "core/base/error.h"
#include "core/passes/hand_edits.h"
#include "core/quantize/range_edit.h"
#include "core/workspace/session_commands.h"
#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/passes/edit_dialog.h"
#include "widgets/text.h"

namespace cs {
namespace {

using Texts = EditDialog::Texts;

}  // namespace

EditActions::EditActions(Document& document, QWidget* window)
    : QObject(window), document_(document), window_(window) {
  const auto topology = [this]() -> const Topology& {
    return document_.facts()->topology(document_.selection().graph);
  };
  const auto id = [this] { return document_.selectedTensor().tensor; };
  add("rename", "R&ename…", &EditActions::rename, [this] { return tensor() != nullptr; });
  add("options", "Change &Options…", &EditActions::changeOptions,
      [this] { return node() && !node()->options.fields().empty(); });
  add("quantization", "Change &Quantization…", &EditActions::changeQuantization,
      [this] { return tensor() && isInteger(tensor()->type.dtype); });
  add("shape", "Fix Input &Shape…", &EditActions::fixInputShape,
      [=] { return topology().isInput(id()); });
  add("output", "&Mark as Output", &EditActions::markOutput,
      [=] { return topology().producer(id()) != kNoNode && !topology().isOutput(id()); });
  add("bypass", "&Bypass Operator", &EditActions::bypassOperator,
      [this] { return node() && node()->outputs.size() == 1; });
  add("cut", "Cu&t Out Selection…", &EditActions::askWhereToCut,
      [this] { return !document_.selection().nodes.empty(); });

  connect(&document, &Document::selectionChanged, this, &EditActions::update);
  update();
}

void EditActions::add(const char* name, const QString& text, void (EditActions::*perform)(),
                      std::function<bool()> applies) {
  actions_ << new QAction(text, this);
  actions_.back()->setObjectName(name);
  conditions_.push_back(std::move(applies));
  connect(actions_.back(), &QAction::triggered, this, perform);
}

void EditActions::update() {
  for (qsizetype i = 0; i < actions_.size(); ++i)
    actions_[i]->setEnabled(document_.facts() && conditions_[i]());
}

const Node* EditActions::node() const {
  const Selection& selection = document_.selection();
  return selection.nodes.size() == 1 ? &document_.facts()->node(selection.node()) : nullptr;
}

const Tensor* EditActions::tensor() const {
  const TensorRef ref = document_.selectedTensor();
  return ref.tensor == kNoTensor ? nullptr
                                 : &document_.facts()->graph(ref.graph).tensors[ref.tensor];
}

std::string EditActions::tensorName() const {
  const TensorRef ref = document_.selectedTensor();
  return tensorLabel(document_.facts()->graph(ref.graph), ref.tensor);
}

void EditActions::rename() {
  auto* dialog =
      new EditDialog(document_, window_, "Rename " + tensorName(),
                     [ref = document_.selectedTensor()](const Model& model, const Texts& texts) {
                       return renameTensor(model, ref, texts.at("Name"));
                     });
  dialog->addField("Name", tensor()->name);
  dialog->open();
}

void EditActions::changeOptions() {
  const NodeRef ref = document_.selection().node();
  auto* dialog = new EditDialog(
      document_, window_, "Options of " + nodeLabel(document_.facts()->model(), ref),
      [ref](const Model& model, const Texts& texts) { return setOptions(model, ref, texts); });
  const Options& options = node()->options;
  for (size_t i = 0; const OptionField& field : options.fields()) {
    QStringList choices;
    if (field.storage == Storage::Bool) choices = {"false", "true"};
    for (const Enumerator& each : field.enumerators) choices << toQt(each.name);
    dialog->addField(std::string(field.name), options.text(i++),
                     field.isList ? QStringList() : choices);
  }
  dialog->open();
}

void EditActions::changeQuantization() {
  const TensorRef ref = document_.selectedTensor();
  const TensorType& type = tensor()->type;
  const Quantization stored = type.quantization ? *type.quantization : Quantization();
  const Texts was{{"Scales", fmt::format("{}", fmt::join(stored.scales, ", "))},
                  {"Zero points", fmt::format("{}", fmt::join(stored.zeroPoints, ", "))}};
  auto* dialog = new EditDialog(
      document_, window_, "Quantization of " + tensorName(), [=](const Model& model, Texts texts) {
        require(!texts.contains("Range") || texts.size() == 1,
                "change either the range, or the scale and the zero point");
        if (texts.contains("Range")) return setRange(model, ref, texts["Range"]);
        texts.insert(was.begin(), was.end());
        return setQuantization(model, ref, texts["Scales"], texts["Zero points"]);
      });
  dialog->passOnlyChanges();
  if (stored.scales.size() == 1 && !tensor()->data) {
    dialog->addField("Range", spell(rangeHeldBy(type)));
    dialog->addSuggestion("Take the Range from the Data", [ref](Session& session) {
      return spell(suggestRange(session.facts().sharedModel(), ref, session.trialSetup()));
    });
  }
  for (const auto& [name, text] : was) dialog->addField(name, text);
  dialog->open();
}

void EditActions::fixInputShape() {
  auto* dialog =
      new EditDialog(document_, window_, "Shape of " + tensorName(),
                     [ref = document_.selectedTensor()](const Model& model, const Texts& texts) {
                       return setInputShape(model, ref, texts.at("Shape"));
                     });
  dialog->addField("Shape", fmt::format("{}", fmt::join(tensor()->shapeWithUnknowns(), ", ")));
  dialog->open();
}

void EditActions::markOutput() {
  postEdit(document_, "Mark " + tensorName() + " as output",
           [ref = document_.selectedTensor()](const Model& model, const std::stop_token&) {
             return markAsOutput(model, ref);
           });
}

void EditActions::bypassOperator() {
  const NodeRef ref = document_.selection().node();
  postEdit(document_, "Bypass " + nodeLabel(document_.facts()->model(), ref),
           [ref](const Model& model, const std::stop_token&) { return bypass(model, ref); });
}

void EditActions::askWhereToCut() {
  const QFileInfo opened(toQt(document_.state().path));
  const Format format = document_.facts()->model().format;
  const auto cut = [this, selection = document_.selection()](const QString& path) {
    document_.query(this, [=, &document = document_](Session& session) {
      return [&document, remark = saveCut(session, selection, path.toStdString())] {
        Q_EMIT document.remarked(toQt(remark));
      };
    });
  };
  const QDialog* dialog =
      askWhereToSaveModel(*window_, "Cut Out Selection",
                          opened.completeBaseName() + "_cut." + toQt(nameOf(format)), format, cut);
  connect(&document_, &Document::modelChanged, dialog, &QDialog::reject);
}

}  // namespace cs

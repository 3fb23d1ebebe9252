#include "widgets/passes/edit_actions.h"

#include <fmt/format.h>

#include <QFileInfo>

#include "core/base/error.h"
#include "core/ops/registry.h"
#include "core/passes/extraction.h"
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

void addOperatorFields(EditDialog& dialog, const QString& operandsHint) {
  QStringList opcodes;
  for (const Enumerator& each : opcodeNames()) opcodes << toQt(each.name);
  dialog.addField("Operator", "");
  dialog.assist("RELU, or CUSTOM:Name", opcodes);
  dialog.addField("Operands", "");
  dialog.assist(operandsHint);
  dialog.addField("Options", "");
  dialog.assist("axis = 1; keep_dims = true");
}

OperatorText operatorTextOf(const Texts& texts) {
  const auto entriesOf = [&](const char* field) {
    const QString text = toQt(texts.at(field)).trimmed();
    return text.isEmpty() ? QStringList() : text.split(';');
  };
  OperatorText text{toQt(texts.at("Operator")).trimmed().toStdString()};
  for (const QString& operand : entriesOf("Operands"))
    text.operands.push_back(operand.trimmed().toStdString());
  for (const QString& option : entriesOf("Options")) {
    require(option.contains('='), "an option is written as name = value");
    text.options[option.section('=', 0, 0).trimmed().toStdString()] =
        option.section('=', 1).trimmed().toStdString();
  }
  return text;
}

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
  const auto hasOperators = [this] { return !document_.selection().nodes.empty(); };
  add("insert", "&Insert Operator…", &EditActions::insertOperator,
      [this] { return tensor() != nullptr; });
  add("replace", "Re&place Operator…", &EditActions::swapOperator,
      [this] { return node() != nullptr; });
  add("rewire", "Re&wire Operands…", &EditActions::rewireOperands,
      [this] { return node() && !node()->inputs.empty(); });
  add("delete", "&Delete Operators", &EditActions::deleteSelection, hasOperators);
  add("cut", "Cu&t Out Selection…", &EditActions::cutOutSelection, hasOperators);
  add("cutSubgraph", "Cut Out Sub&graph…", &EditActions::cutOutShownSubgraph,
      [this] { return document_.facts()->model().graphs.size() > 1; });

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

void EditActions::insertOperator() {
  const TensorRef ref = document_.selectedTensor();
  auto* dialog = new EditDialog(document_, window_, "Insert after " + tensorName(),
                                [ref](const Model& model, const Texts& texts) {
                                  return insertAfter(model, ref, operatorTextOf(texts));
                                });
  addOperatorFields(*dialog, "After the first: a name; 0.5; [1, 2]");
  dialog->open();
}

void EditActions::swapOperator() {
  const NodeRef ref = document_.selection().node();
  auto* dialog =
      new EditDialog(document_, window_, "Replace " + nodeLabel(document_.facts()->model(), ref),
                     [ref](const Model& model, const Texts& texts) {
                       return replaceOperator(model, ref, operatorTextOf(texts));
                     });
  addOperatorFields(*dialog, "Those that it has, or: a name; 0.5; [1, 2]");
  dialog->open();
}

void EditActions::rewireOperands() {
  const NodeRef ref = document_.selection().node();
  const Graph& graph = document_.facts()->graph(ref.graph);
  std::vector<std::string> roles;
  for (size_t i = 0; i < node()->inputs.size(); ++i)
    roles.push_back(operatorOf(*node()).inputRole(i));
  auto* dialog = new EditDialog(document_, window_,
                                "Operands of " + nodeLabel(document_.facts()->model(), ref),
                                [ref, roles](const Model& model, const Texts& texts) {
                                  std::map<size_t, std::string> operands;
                                  for (const auto& [role, text] : texts)
                                    operands[std::ranges::find(roles, role) - roles.begin()] = text;
                                  return rewire(model, ref, operands);
                                });
  dialog->passOnlyChanges();
  QStringList names;
  for (TensorId id = 0; graph.hasTensor(id); ++id) names << toQt(tensorLabel(graph, id));
  for (size_t i = 0; const TensorId id : node()->inputs) {
    dialog->addField(roles[i++], graph.hasTensor(id) ? tensorLabel(graph, id) : "");
    dialog->assist("None", names);
  }
  dialog->open();
}

void EditActions::deleteSelection() {
  const Selection& selection = document_.selection();
  postEdit(document_,
           "Delete " + (node() ? nodeLabel(document_.facts()->model(), selection.node())
                               : plural(std::ssize(selection.nodes), "operator")),
           [selection](const Model& model, const std::stop_token&) {
             return deleteOperators(model, selection.graph, selection.nodes);
           });
}

void EditActions::cutOutSelection() {
  askWhereToCut("Cut Out Selection", [selection = document_.selection()](const ModelFacts& facts) {
    return cutOut(facts, selection.graph, selection.nodes);
  });
}

void EditActions::cutOutShownSubgraph() {
  askWhereToCut("Cut Out Subgraph", [graph = document_.selection().graph](const ModelFacts& facts) {
    return cutOutSubgraph(facts, graph);
  });
}

void EditActions::askWhereToCut(const QString& title, std::function<Cut(const ModelFacts&)> make) {
  const QFileInfo opened(toQt(document_.state().path));
  const Format format = document_.facts()->model().format;
  const auto cut = [this, make = std::move(make)](const QString& path) {
    document_.query(this, [=, &document = document_](Session& session) {
      return [&document, remark = saveCut(session, make(session.facts()), path.toStdString())] {
        Q_EMIT document.remarked(toQt(remark));
      };
    });
  };
  const QDialog* dialog = askWhereToSaveModel(
      *window_, title, opened.completeBaseName() + "_cut." + toQt(nameOf(format)), format, cut);
  connect(&document_, &Document::modelChanged, dialog, &QDialog::reject);
}

}  // namespace cs

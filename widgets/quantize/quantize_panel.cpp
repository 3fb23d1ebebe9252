#include "widgets/quantize/quantize_panel.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QStackedWidget>

#include "core/base/atomic_file.h"
#include "core/quantize/report.h"
#include "core/quantize/request.h"
#include "core/workspace/file_uses.h"
#include "widgets/compare/table_page.h"
#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/inquiry_bar.h"
#include "widgets/next_step.h"
#include "widgets/paragraph.h"
#include "widgets/parts.h"
#include "widgets/results/evaluate_actions.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

enum Page : uint8_t { kSteps, kNothing, kInvitation };

constexpr auto kPurpose =
    "Choose a hundred or so records like those that the model will get, and preview what "
    "quantizing costs and each repair wins back.";
constexpr auto kJsonFiles = "JSON (*.json)";

void fill(QComboBox& box, const char* name, std::span<const std::string> choices,
          const QString& tip) {
  box.setObjectName(name);
  box.setToolTip(tip);
  for (const std::string& choice : choices) box.addItem(toQt(choice));
}

}  // namespace

QuantizePanel::QuantizePanel(Document& document)
    : Panel("quantize", "Quantize"),
      document_(document),
      recipe_(new QComboBox),
      ports_(new QComboBox),
      repairs_(new QCheckBox("Repair")),
      holds_(new QLineEdit),
      mostDrop_(new QLineEdit),
      summary_(new Paragraph("quantized")),
      progress_(new InquiryBar("quantizeProgress")),
      pages_(new QStackedWidget),
      steps_(new TablePage("steps")) {
  makeActions();
  summary_->setContentsMargins(6, 2, 6, 3);
  // They come in the order in which they were tried.
  steps_->sortByColumn(-1, Qt::AscendingOrder);
  pages_->addWidget(steps_);
  pages_->addWidget(new QWidget);
  pages_->addWidget(invitationTo("quantizePurpose", kPurpose, {chooseFile_, chooseFolder_}));
  pages_->setMinimumHeight(90);
  auto* content = new QWidget;
  QVBoxLayout* layout = columnIn(content);
  layout->addWidget(makeForm());
  layout->addLayout(headlineOf(summary_, {step_}));
  layout->addWidget(progress_);
  layout->addWidget(pages_, 1);
  setContent(content);

  connect(&document, &Document::quantizationChanged, this, &QuantizePanel::showState);
  connect(&document, &Document::selectionChanged, this,
          [this] { hold_->setEnabled(!document_.selection().nodes.empty()); });
  connect(&document, &Document::inputsChanged, this, [this] {
    if (document_.state().prompt()) recipe_->setCurrentText(toQt(nameOf(Precision::Block4)));
  });
  showState();
}

void QuantizePanel::makeActions() {
  const auto useData = [this](const QString& path) {
    document_.post(
        [path = path.toStdString()](Session& session) {
          InputRequest request = session.state().inputs.request;
          useDataSet(request, path);
          session.setInputs(std::move(request));
        },
        "Reading the data");
    preview(words());
  };
  const auto following = [this](const QString& title, std::string QuantizeWords::* file) {
    return [=, this] {
      askWhatToOpen(*window(), title, kJsonFiles, [=, this](const QString& path) {
        QuantizeWords chosen{.isPlain = !repairs_->isChecked()};
        chosen.*file = path.toStdString();
        preview(chosen);
      });
    };
  };
  preview_ = makeAction(this, "&Preview", "Quantize on the inputs, and try each repair",
                        [this] { preview(words()); });
  apply_ = makeAction(this, "&Apply", "Add the steps that were kept to the history", [this] {
    document_.post([](Session& session) { session.applyQuantization(); }, "Applying",
                   [this, preview = shown_, before = document_.facts()] {
                     if (document_.facts() == before) return;
                     std::tie(shown_, applied_) = std::pair(preview, document_.facts());
                     showState();
                   });
  });
  chooseFile_ = makeAction(this, "Calibration &Set…", "A stack of samples", [=, this] {
    askWhatToOpen(*window(), "Calibration Set", kTensorFiles, useData);
  });
  chooseFolder_ = makeAction(this, "Calibration &Folder…", "Files of samples",
                             [=, this] { askForFolder(*window(), "Calibration Folder", useData); });
  hold_ = makeAction(this, "&Hold Selection in Float", "Leave the selected operators unquantized",
                     [this] { holdSelection(); });
  hold_->setEnabled(false);
  followRecipe_ = makeAction(this, "Follow a &Recipe…", "Do exactly what a saved recipe says",
                             following("Recipe", &QuantizeWords::recipe));
  followConfig_ = makeAction(this, "Follow &ONE's Config…", "A file for circle-quantizer --config",
                             following("Configuration", &QuantizeWords::config));
  saveRecipe_ = makeAction(this, "Sa&ve Recipe…", "What was decided, to edit or to follow again",
                           [this] { askWhereToSaveRecipe(); });
}

QWidget* QuantizePanel::makeForm() {
  fill(*recipe_, "recipe", std::span(precisionNames()).subspan(1),
       "The precision. Uint8 and int16 are ONE's, for Circle files. Block4 is for language models");
  fill(*ports_, "ports", portTypeNames(), "The type of the inputs and the outputs");
  repairs_->setObjectName("repairs");
  repairs_->setChecked(true);
  repairs_->setToolTip("Otherwise calibrate by minimum and maximum, and nothing more");
  holds_->setObjectName("holds");
  holds_->setPlaceholderText("Hold, as in 7=float 12=16x8");
  mostDrop_->setObjectName("mostDrop");
  mostDrop_->setPlaceholderText("Max drop");
  mostDrop_->setToolTip("Find the cheapest model that loses no more accuracy than this, as in 1%");
  mostDrop_->setMaximumWidth(fontMetrics().horizontalAdvance("Max drop") + 20);
  auto* form = new QWidget;
  auto* row = new QHBoxLayout(form);
  row->setContentsMargins(6, 3, 4, 3);
  row->setSpacing(5);
  for (QWidget* part : std::initializer_list<QWidget*>{
           recipe_, new QLabel("Ports"), ports_, repairs_, mostDrop_, holds_,
           menuButton("More",
                      {chooseFile_, chooseFolder_, followRecipe_, followConfig_, saveRecipe_}),
           buttonFor(preview_, "previewQuantization"), buttonFor(apply_, "applyQuantization")})
    row->addWidget(part, part == holds_ ? 1 : 0);
  return form;
}

void QuantizePanel::addTo(QMenu& menu) const {
  for (const QList<QAction*>& group : {QList{preview_, apply_},
                                       {chooseFile_, chooseFolder_, hold_},
                                       {followRecipe_, followConfig_, saveRecipe_}}) {
    menu.addActions(group);
    menu.addSeparator();
  }
}

QuantizeWords QuantizePanel::words() const {
  QuantizeWords words{.recipe = recipe_->currentText().toStdString(),
                      .isPlain = !repairs_->isChecked(),
                      .ports = ports_->currentText().toStdString(),
                      .mostDrop = mostDrop_->text().trimmed().toStdString()};
  for (const QString& hold : holds_->text().split(' ', Qt::SkipEmptyParts))
    words.holds.push_back(hold.toStdString());
  return words;
}

void QuantizePanel::preview(const QuantizeWords& words) {
  reveal();
  applied_.reset();
  document_.post([words](Session& session) {
    session.askForQuantization(requestFrom(words, session.facts().model()));
  });
}

void QuantizePanel::holdSelection() {
  const Selection& selection = document_.selection();
  QStringList holds = holds_->text().split(' ', Qt::SkipEmptyParts);
  const Graph& graph = document_.facts()->graph(selection.graph);
  for (const NodeId id : selection.nodes) {
    holds << (selection.graph == 0 ? QString::number(id) : toQt(nodeName(graph, graph.nodes[id]))) +
                 "=float";
  }
  holds.removeDuplicates();
  holds_->setText(holds.join(' '));
  reveal();
}

void QuantizePanel::askWhereToSaveRecipe() {
  askWhereToSave(
      *window(), "Save Recipe", "recipe.json", {kJsonFiles},
      [this, text = recipeAsJson(shown_->recipe)](const QString& path) {
        document_.post([text, path = path.toStdString()](Session& session) {
          requireSafeOutputs({.model = session.state().path, .outputs = {{path, {".json"}}}});
          writeFile(path, text);
        });
      });
}

void QuantizePanel::showState() {
  const Answer<Quantized>& answer = document_.state().quantization;
  const bool hasModel = document_.facts() != nullptr;
  if (!hasModel || applied_ != document_.facts()) shown_ = answer.result;
  progress_->watch(answer.progress, InquiryBar::Entrance::AtOnce);
  steps_->setTable(shown_ ? stepTable(*shown_) : ComparisonTable(), shown_);
  for (QAction* action : {preview_, chooseFile_, chooseFolder_, followRecipe_, followConfig_})
    action->setEnabled(hasModel);
  apply_->setEnabled(answer.result != nullptr);
  saveRecipe_->setEnabled(shown_ != nullptr);
  refresh();
}

void QuantizePanel::refresh() {
  if (!document_.facts()) return showHint("Open a float model to quantize it");
  showContent();
  const Answer<Quantized>& answer = document_.state().quantization;
  const Theme& theme = Theme::of(palette());
  if (shown_) {
    QString text = (answer.result ? "" : "Applied. ") + toQt(join(summaryOf(*shown_), " "));
    for (const std::string& notice : shown_->result.notices)
      text += ' ' + toSentence(printable(notice)) + '.';
    summary_->say(text, isStillBroken(*shown_) ? theme.error : QColor());
  } else {
    summary_->say(answer.progress ? "Quantizing…" : toSentence(printable(answer.failure)),
                  answer.progress ? QColor() : theme.warning);
  }
  step_->offer(shown_ && !answer.result ? std::optional(NextStep::SaveAs) : std::nullopt);
  pages_->setCurrentIndex(shown_ && !shown_->steps.empty() ? kSteps
                          : shown_ || answer.progress      ? kNothing
                                                           : kInvitation);
}

}  // namespace cs

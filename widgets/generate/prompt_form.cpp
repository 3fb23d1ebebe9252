#include "widgets/generate/prompt_form.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>

#include "core/base/limits.h"
#include "core/inputs/input_words.h"
#include "core/ir/bundle.h"
#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/parts.h"
#include "widgets/text.h"

namespace cs {
namespace {

enum Spelling : uint8_t { kText, kNumbers };

QString promptIn(const GenerationRequest& request) {
  QStringList numbers;
  for (const int64_t token : request.tokens) numbers << QString::number(token);
  return numbers.isEmpty() ? toQt(request.prompt) : numbers.join(", ");
}

}  // namespace

PromptForm::PromptForm(Document& document)
    : document_(document), spelling_(new QComboBox), prompt_(new QLineEdit), steps_(new QSpinBox) {
  spelling_->setObjectName("spelling");
  spelling_->addItems({"Text", "Tokens"});
  spelling_->setToolTip("Text needs a SentencePiece model");
  prompt_->setObjectName("prompt");
  prompt_->setMaxLength(1 << 20);
  steps_->setObjectName("generatedSteps");
  steps_->setRange(0, limits::kTokens);
  steps_->setPrefix("Add ");
  steps_->setToolTip("How many tokens to add");
  QAction* ports = makeAction(this, "&Ports…", "Wire inputs by hand", [this] { askForPorts(); });
  QAction* tokenizer = makeAction(this, "&Tokenizer…", "A SentencePiece model", [this] {
    askWhatToOpen(*window(), "Tokenizer", "SentencePiece models (*.model *.spm *.spiece)",
                  [this](const QString& path) {
                    request_.tokenizer = path.toStdString();
                    spelling_->setCurrentIndex(kText);
                  });
  });
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(6, 3, 4, 3);
  row->setSpacing(5);
  row->addWidget(spelling_);
  row->addWidget(prompt_, 1);
  row->addWidget(steps_);
  row->addWidget(menuButton("More", {ports, tokenizer}));
  row->addWidget(buttonFor(
      makeAction(this, "Generate", "Run the prompt, and add tokens", [this] { submit(); }),
      "generateTokens"));
  setFocusProxy(prompt_);

  const auto showHint = [this] {
    prompt_->setPlaceholderText(spelling_->currentIndex() == kText ? "A prompt"
                                                                   : "Numbers, as in 2, 651, 1060");
  };
  showHint();
  connect(spelling_, &QComboBox::currentIndexChanged, this, showHint);
  connect(prompt_, &QLineEdit::returnPressed, this, &PromptForm::submit);
  connect(&document, &Document::inputsChanged, this, &PromptForm::follow);
  connect(&document, &Document::modelChanged, this, [this](const FactsPtr& previous) {
    if (previous) return;
    const auto& bundle = document_.facts()->model().file.bundle;
    const bool hasTokenizer = bundle && bundle->find(Bundle::Section::Content::SentencePiece);
    request_ = {};
    spelling_->setCurrentIndex(hasTokenizer ? kText : kNumbers);
    prompt_->clear();
    steps_->setValue(static_cast<int>(request_.steps));
    Q_EMIT refused({});
  });
}

void PromptForm::follow() {
  const std::optional<GenerationRequest>& request = document_.state().inputs.request.generation;
  if (!request) return;
  request_ = *request;
  spelling_->setCurrentIndex(request_.tokens.empty() ? kText : kNumbers);
  prompt_->setText(promptIn(request_));
  steps_->setValue(static_cast<int>(request_.steps));
}

void PromptForm::submit() {
  request_.steps = steps_->value();
  document_.query(this, [this, request = request_, text = prompt_->text().toStdString(),
                         isText = spelling_->currentIndex() == kText](Session& session) mutable {
    std::string problem;
    try {
      request.prompt = isText ? text : "";
      request.tokens = isText ? Ints() : parseTokens(text);
      if (session.state().inputs.request.generation != request)
        session.setInputs({.generation = request});
      session.restart();
      session.resume({});
    } catch (const Error& error) {
      problem = error.what();
    }
    return [this, problem] { Q_EMIT refused(toSentence(problem)); };
  });
}

void PromptForm::askForPorts() {
  auto* dialog = new QDialog(window());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Ports");
  auto* wires = new QPlainTextEdit;
  wires->setObjectName("wires");
  wires->setPlaceholderText(
      "INPUT=SOURCE on each line. A source is an output, or @tokens, @positions, @mask or @zeros.");
  for (const Wire& wire : request_.wires) wires->appendPlainText(toQt(spell(wire)));
  auto* logits = new QLineEdit(toQt(request_.logits));
  logits->setPlaceholderText("The output that is fed to no input");
  auto* prefill = new QLineEdit(toQt(request_.prefill));
  prefill->setPlaceholderText("The narrowest that fits; or none");
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  auto* form = new QFormLayout(dialog);
  form->addRow("&Wires", wires);
  form->addRow("&Logits", logits);
  form->addRow("&Prefill", prefill);
  form->addRow(buttons);
  connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  connect(buttons, &QDialogButtonBox::accepted, this, [=, this] {
    try {
      std::vector<Wire> parsed;
      for (const QString& line : wires->toPlainText().split('\n')) {
        if (!line.trimmed().isEmpty()) parsed.push_back(parseWire(line.trimmed().toStdString()));
      }
      request_.wires = std::move(parsed);
    } catch (const Error& error) {
      return Q_EMIT refused(toSentence(error.what()));
    }
    request_.logits = logits->text().trimmed().toStdString();
    request_.prefill = prefill->text().trimmed().toStdString();
    dialog->accept();
    if (!prompt_->text().isEmpty()) submit();
  });
  dialog->open();
}

}  // namespace cs

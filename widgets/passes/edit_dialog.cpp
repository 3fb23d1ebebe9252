#include "widgets/passes/edit_dialog.h"

#include <QComboBox>
#include <QCompleter>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>

#include "core/base/error.h"
#include "widgets/document.h"
#include "widgets/paragraph.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

EditDialog::EditDialog(Document& document, QWidget* parent, const std::string& title, Make make)
    : QDialog(parent),
      document_(document),
      title_(title),
      make_(std::move(make)),
      form_(new QFormLayout),
      problem_(new Paragraph("problem")) {
  setAttribute(Qt::WA_DeleteOnClose);
  setWindowTitle(toQt(printable(title)));
  setMinimumWidth(400);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  auto* column = new QVBoxLayout(this);
  column->addLayout(form_);
  column->addWidget(problem_);
  column->addWidget(buttons);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  // Its indices are those of the model that it was opened on.
  connect(&document, &Document::modelChanged, this, &QDialog::reject);
}

void EditDialog::addField(const std::string& name, const std::string& text,
                          const QStringList& choices) {
  QWidget* field = nullptr;
  if (choices.isEmpty()) {
    auto* line = new QLineEdit;
    line->setMaxLength(INT32_MAX);
    line->setText(toQt(text));
    if (readers_.empty()) line->selectAll();
    readers_[name] = [line] { return line->text(); };
    field = line;
  } else {
    auto* box = new QComboBox;
    box->addItems(choices.contains(toQt(text)) ? choices : choices + QStringList{toQt(text)});
    box->setCurrentText(toQt(text));
    readers_[name] = [box] { return box->currentText(); };
    field = box;
  }
  initial_[name] = readers_[name]().toStdString();
  field->setObjectName(toQt(name));
  form_->addRow(toQt(name), field);
}

QLineEdit* EditDialog::lastField() const {
  return qobject_cast<QLineEdit*>(
      form_->itemAt(form_->rowCount() - 1, QFormLayout::FieldRole)->widget());
}

void EditDialog::assist(const QString& hint, const QStringList& words) {
  lastField()->setPlaceholderText(hint);
  auto* completer = new QCompleter(words, this);
  completer->setCaseSensitivity(Qt::CaseInsensitive);
  completer->setFilterMode(Qt::MatchContains);
  lastField()->setCompleter(completer);
}

void EditDialog::addSuggestion(const QString& text, std::function<std::string(Session&)> suggest) {
  QLineEdit* field = lastField();
  auto* button = new QPushButton(text);
  button->setObjectName("suggest");
  button->setAutoDefault(false);
  form_->addRow("", button);
  connect(button, &QPushButton::clicked, this, [=, this, suggest = std::move(suggest)] {
    document_.query(this, [=, this](Session& session) -> std::function<void()> {
      try {
        return [field, suggestion = suggest(session)] { field->setText(toQt(suggestion)); };
      } catch (const Error& error) {
        return [this, problem = toSentence(error.what())] {
          problem_->say(problem + '.', Theme::of(palette()).error);
        };
      }
    });
  });
}

void EditDialog::accept() {
  Texts texts;
  for (const auto& [name, read] : readers_) texts[name] = read().toStdString();
  if (texts == initial_) {
    reject();
    return;
  }
  if (passesOnlyChanges_)
    std::erase_if(texts, [&](const auto& text) { return initial_[text.first] == text.second; });
  postEdit(
      document_, title_,
      [make = make_, texts](const Model& model, const std::stop_token&) {
        return make(model, texts);
      },
      {},
      [dialog = QPointer(this)](const QString& problem) {
        if (dialog && !problem.isEmpty())
          dialog->problem_->say(problem + '.', Theme::of(dialog->palette()).error);
      });
}

}  // namespace cs

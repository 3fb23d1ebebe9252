#include "widgets/inputs/input_row.h"

#include <QComboBox>
#include <QFileInfo>
#include <QGridLayout>
#include <QLineEdit>
#include <QToolButton>

#include "widgets/file_dialogs.h"
#include "widgets/parts.h"
#include "widgets/rich_text.h"
#include "widgets/tensor/glance.h"
#include "widgets/text.h"

namespace cs {
namespace {

using Kind = InputSource::Kind;

enum Choice : uint8_t { kRandom, kConstant, kFile, kFolder };

QLabel* lineOf(const char* name, const QString& text, QPalette::ColorRole colour) {
  QLabel* label = plainLabel(name);
  label->setText(text);
  label->setForegroundRole(colour);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  return label;
}

}  // namespace

InputRow::InputRow(QString name, const QString& type)
    : name_(std::move(name)),
      preview_(new QToolButton),
      title_(lineOf("name", name_, QPalette::WindowText)),
      range_(lineOf("range", {}, QPalette::PlaceholderText)),
      kind_(new QComboBox),
      argument_(new QLineEdit) {
  QFont bold = font();
  bold.setBold(true);
  title_->setFont(bold);
  title_->setToolTip(toToolTip(name_));
  preview_->setObjectName("preview");
  preview_->setAutoRaise(true);
  preview_->setIconSize({kPreviewSize, kPreviewSize});
  preview_->setFixedSize(kPreviewSize + 4, kPreviewSize + 4);
  preview_->setToolTip("What the model gets. Click to see it in the tensor view.");
  kind_->setObjectName("kind");
  kind_->addItems({"Random", "Constant", "File…", "Folder…"});
  argument_->setObjectName("argument");

  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setHorizontalSpacing(6);
  grid->setVerticalSpacing(2);
  grid->addWidget(title_, 0, 0, 1, 2);
  grid->addWidget(lineOf("type", type, QPalette::PlaceholderText), 1, 0, 1, 2);
  grid->addWidget(range_, 2, 0, 1, 2);
  grid->addWidget(preview_, 0, 2, 3, 1);
  grid->addWidget(kind_, 3, 0);
  grid->addWidget(argument_, 3, 1, 1, 2);
  grid->setColumnStretch(1, 1);

  connect(preview_, &QToolButton::clicked, this, &InputRow::previewClicked);
  connect(kind_, &QComboBox::activated, this, &InputRow::choose);
  connect(argument_, &QLineEdit::editingFinished, this, [this] {
    if (argument_->isModified())
      change({"", source_.hasData() ? Kind::Path : source_.kind, argument_->text().toStdString()});
  });
  setSource({});
}

void InputRow::setSource(InputSource source) {
  source_ = std::move(source);
  source_.input.clear();
  const QString argument = toQt(source_.argument);
  const bool isPath = source_.hasData();
  kind_->setCurrentIndex(source_.kind == Kind::Random  ? kRandom
                         : !isPath                     ? kConstant
                         : QFileInfo(argument).isDir() ? kFolder
                                                       : kFile);
  argument_->setText(argument);
  argument_->setPlaceholderText(source_.kind == Kind::Random ? "seed 0" : "");
  argument_->setToolTip(isPath ? toToolTip(argument) : "");
}

void InputRow::setGlance(const Glance& glance) {
  preview_->setIcon(QPixmap::fromImage(glance.thumbnail));
  range_->setText(glance.summary);
}

void InputRow::choose(int choice) {
  if (choice == kRandom || choice == kConstant) {
    const Kind kind = choice == kRandom ? Kind::Random : Kind::Constant;
    if (kind != source_.kind) change({"", kind, choice == kRandom ? "" : "0"});
    argument_->setFocus();
    return argument_->selectAll();
  }
  // Until the dialog is accepted, nothing has changed.
  setSource(source_);
  const QString title = QString("Data for %1").arg(name_);
  const auto take = [this](const QString& path) { change({"", Kind::Path, path.toStdString()}); };
  choice == kFile ? askWhatToOpen(*this, title, kTensorFiles, take)
                  : askForFolder(*this, title, take);
}

void InputRow::change(InputSource source) {
  setSource(std::move(source));
  Q_EMIT sourceChanged();
}

void InputRow::resizeEvent(QResizeEvent* /*event*/) {
  title_->setText(title_->fontMetrics().elidedText(name_, Qt::ElideMiddle, title_->width()));
}

}  // namespace cs

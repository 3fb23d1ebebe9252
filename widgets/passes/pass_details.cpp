#include "widgets/passes/pass_details.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QVBoxLayout>

#include "widgets/paragraph.h"
#include "widgets/passes/sketch_view.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

PassDetails::PassDetails()
    : name_(new Paragraph("name", true)),
      summary_(new Paragraph("summary")),
      values_(new Paragraph("values")),
      limits_(new Paragraph("limits")),
      sketch_(new SketchView) {
  auto* content = new QWidget;
  column_ = new QVBoxLayout(content);
  column_->setContentsMargins(0, 4, 0, 0);
  column_->setSpacing(3);
  for (QWidget* part : std::initializer_list<QWidget*>{name_, summary_, values_, limits_, sketch_})
    column_->addWidget(part);
  column_->addStretch(1);
  setWidget(content);
  setWidgetResizable(true);
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  hide();
}

void PassDetails::setPass(const PassDef* pass) {
  const Theme& theme = Theme::of(palette());
  pass_ = pass;
  delete std::exchange(fields_, nullptr);
  setVisible(pass != nullptr);
  if (!pass) return;
  name_->say(toQt(pass->name));
  summary_->say(toQt(pass->summary) + '.');
  values_->say(pass->changesValues ? "Changes values on purpose." : QString(), theme.warning);
  QStringList limits;
  if (!pass->changesValues) limits << (pass->script ? "Meant to keep values." : "Keeps values.");
  if (pass->isFloatOnly) limits << "Float32 only.";
  if (!pass->circleOnly.empty())
    limits << QString("Only Circle files can hold %1.").arg(toQt(pass->circleOnly));
  limits_->say(limits.join(' '), theme.faintText);
  sketch_->setSketches(pass->sketchBefore(), pass->after);

  fields_ = new QWidget;
  auto* column = new QVBoxLayout(fields_);
  column->setContentsMargins({});
  column->setSpacing(3);
  for (const PassParameter& parameter : pass->parameters) addField(parameter, *column);
  column_->insertWidget(column_->indexOf(sketch_), fields_);
  fields_->setVisible(!pass->parameters.empty());
}

void PassDetails::showDraft(std::string_view sketch) {
  if (pass_ && pass_->script) sketch_->setSketches(pass_->pattern, sketch);
}

void PassDetails::addField(const PassParameter& parameter, QVBoxLayout& column) {
  const std::string name(parameter.name);
  const auto set = [this, name](bool isGiven, const QString& text) {
    entered_.arguments.erase(name);
    if (isGiven) entered_.arguments[name] = text.toStdString();
    Q_EMIT settingsChanged();
  };
  QWidget* field = nullptr;
  if (parameter.placeholder.empty()) {
    auto* box = new QCheckBox(toQt(parameter.summary));
    box->setChecked(entered_.isOn(parameter));
    box->setMinimumWidth(1);
    connect(box, &QCheckBox::toggled, this, [set](bool isOn) { set(isOn, {}); });
    field = box;
  } else {
    auto* label = new Paragraph("label");
    column.addWidget(label);
    label->say(toQt(parameter.summary));
    auto* line =
        new QLineEdit(entered_.isOn(parameter) ? toQt(entered_.argument(parameter)) : QString());
    line->setPlaceholderText(
        toQt(parameter.fallback.empty() ? parameter.placeholder : parameter.fallback));
    connect(line, &QLineEdit::textEdited, this,
            [set](const QString& text) { set(!text.isEmpty(), text); });
    field = line;
  }
  field->setObjectName(toQt(name));
  field->setToolTip("--" + toQt(name));
  column.addWidget(field);
}

PassSettings PassDetails::settings() const {
  PassSettings settings;
  for (const PassParameter& parameter :
       pass_ ? pass_->parameters : std::span<const PassParameter>()) {
    if (entered_.isOn(parameter))
      settings.arguments.emplace(parameter.name, entered_.argument(parameter));
  }
  return settings;
}

}  // namespace cs

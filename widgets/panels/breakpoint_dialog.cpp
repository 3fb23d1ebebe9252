#include "widgets/panels/breakpoint_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include "core/base/limits.h"
#include "core/run/generation/language_model.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

using Condition = Breakpoint::Condition;

BreakpointDialog::BreakpointDialog(const ModelFacts& facts, Breakpoint breakpoint, QWidget* parent)
    : QDialog(parent),
      original_(std::move(breakpoint)),
      condition_(new QComboBox),
      share_(new QDoubleSpinBox),
      expression_(new QLineEdit(toQt(original_.expression))),
      type_(new QComboBox),
      pattern_(new QLineEdit(toQt(original_.namePattern))),
      firstHit_(new QSpinBox),
      token_(new QSpinBox) {
  setWindowTitle("Breakpoint");
  setMinimumWidth(400);
  condition_->setObjectName("condition");
  condition_->addItems({"Before the operator", "After the operator", "On NaN", "On infinity",
                        "On a value beyond float16", "On saturation", "On a Python condition"});
  share_->setRange(0, 100);
  share_->setDecimals(1);
  share_->setSuffix("% of the values");
  share_->setValue(100 * original_.share);
  expression_->setObjectName("expression");
  expression_->setPlaceholderText("abs(output).max() > 100");
  expression_->setFont(monospaceFont());
  type_->setObjectName("type");
  type_->addItem("Any");
  std::set<std::string> names;
  for (const Graph& graph : facts.model().graphs) {
    for (const Node& node : graph.nodes) names.insert({operatorName(node), shownName(node)});
  }
  for (const std::string& name : names)
    type_->addItem(toQt(printable(name)), QByteArray::fromStdString(name));
  const QByteArray type = QByteArray::fromStdString(original_.operatorType);
  if (!type.isEmpty() && type_->findData(type) < 0)
    type_->addItem(toQt(original_.operatorType), type);
  type_->setCurrentIndex(std::max(type_->findData(type), 0));
  pattern_->setObjectName("pattern");
  pattern_->setPlaceholderText("Any, or such as block*/attn");
  firstHit_->setRange(1, INT32_MAX);
  firstHit_->setValue(static_cast<int>(std::min<int64_t>(original_.firstHit, INT32_MAX)));
  token_->setObjectName("token");
  token_->setRange(-1, limits::kTokens);
  token_->setSpecialValueText("Any");
  token_->setValue(static_cast<int>(std::min(original_.token.value_or(-1), limits::kTokens)));

  auto* form = new QFormLayout(this);
  if (original_.node)
    form->addRow("At",
                 new QLabel("<p>" + toHtml(nodeLabel(facts.model(), *original_.node)) + "</p>"));
  form->addRow("&Stop", condition_);
  form->addRow("At &least", share_);
  form->addRow("&Expression", expression_);
  form->addRow("Operator &type", type_);
  form->addRow("&Name", pattern_);
  form->addRow("From &hit", firstHit_);
  form->addRow("At to&ken", token_);
  form->setRowVisible(token_, original_.token || looksLikeLanguageModel(facts.model()));
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  form->addRow(buttons);
  form->setRowVisible(type_, !original_.node);
  form->setRowVisible(pattern_, !original_.node);
  const auto showRows = [this, form] {
    form->setRowVisible(share_, this->breakpoint().condition == Condition::Saturated);
    form->setRowVisible(expression_, this->breakpoint().condition == Condition::Python);
  };
  condition_->setCurrentIndex(static_cast<int>(original_.condition));
  showRows();
  connect(condition_, &QComboBox::currentIndexChanged, this, showRows);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

Breakpoint BreakpointDialog::breakpoint() const {
  return {.node = original_.node,
          .operatorType = type_->currentData().toByteArray().toStdString(),
          .namePattern = pattern_->text().trimmed().toStdString(),
          .condition = static_cast<Condition>(condition_->currentIndex()),
          .share = share_->value() / 100,
          .expression = expression_->text().trimmed().toStdString(),
          .firstHit = firstHit_->value(),
          .isEnabled = original_.isEnabled,
          .token = token_->value() < 0 ? std::nullopt : std::optional<int64_t>(token_->value())};
}

}  // namespace cs

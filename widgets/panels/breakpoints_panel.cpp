#include "widgets/panels/breakpoints_panel.h"

#include <QListWidget>
#include <QMenu>
#include <QPushButton>

#include "widgets/document.h"
#include "widgets/panels/breakpoint_dialog.h"
#include "widgets/parts.h"
#include "widgets/text.h"

namespace cs {

using Condition = Breakpoint::Condition;

BreakpointsPanel::BreakpointsPanel(Document& document)
    : Panel("breakpoints", "Breakpoints"),
      document_(document),
      list_(new QListWidget),
      hint_(hintLabel("none")),
      addMenu_(new QMenu("&Add Breakpoint", this)) {
  for (const auto& [title, condition] : {std::pair("On the First &NaN", Condition::Nan),
                                         {"On the First &Infinity", Condition::Infinity},
                                         {"Beyond &Float16", Condition::BeyondFloat16},
                                         {"On &Saturation", Condition::Saturated}}) {
    addMenu_->addAction(
        title, this, [this, added = Breakpoint{.condition = condition}] { replace(added, added); });
  }
  addMenu_->setEnabled(false);
  connect(&document, &Document::modelChanged, addMenu_, [this] { addMenu_->setEnabled(true); });
  addMenu_->addSeparator();
  addMenu_->addAction("By &Type, Name or Condition…", this, [this] { edit({}); });

  list_->setFrameShape(QFrame::NoFrame);
  list_->setWordWrap(true);
  list_->setSpacing(1);
  hint_->setText("Press F9 on an operator, or add a condition such as the first NaN");
  (new QVBoxLayout(list_))->addWidget(hint_);
  auto* add = new QPushButton("Add");
  add->setMenu(addMenu_);
  auto* change = new QPushButton("Edit…");
  auto* remove = new QPushButton("Remove");
  auto* buttons = new QHBoxLayout;
  buttons->setContentsMargins(4, 4, 4, 4);
  buttons->setSpacing(4);
  for (QPushButton* button : {add, change, remove}) {
    button->setMinimumWidth(50);
    buttons->addWidget(button);
  }
  auto* content = new QWidget;
  QVBoxLayout* layout = columnIn(content);
  layout->addLayout(buttons);
  layout->addWidget(list_);
  setContent(content);

  const auto editCurrent = [this] {
    if (current()) edit(*current());
  };
  const auto removeCurrent = [this] {
    if (current()) replace(*current(), std::nullopt);
  };
  const auto enable = [=](int row) {
    change->setEnabled(row >= 0);
    remove->setEnabled(row >= 0);
  };
  enable(-1);
  list_->addAction("Remove", QKeySequence::Delete, this, removeCurrent)
      ->setShortcutContext(Qt::WidgetShortcut);
  connect(change, &QPushButton::clicked, this, editCurrent);
  connect(remove, &QPushButton::clicked, this, removeCurrent);
  connect(list_, &QListWidget::itemDoubleClicked, this, editCurrent);
  connect(list_, &QListWidget::currentRowChanged, this, enable);
  connect(list_, &QListWidget::itemClicked, this, [this] {
    if (current() && current()->node) document_.reveal(Selection::of(*current()->node));
  });
  connect(list_, &QListWidget::itemChanged, this, [this](const QListWidgetItem* item) {
    const Breakpoint& was = listed_[list_->row(item)];
    Breakpoint now = was;
    now.isEnabled = item->checkState() == Qt::Checked;
    replace(was, now);
  });
  connect(&document, &Document::modelChanged, list_, &QListWidget::clear);
  refreshOn(&document, &Document::breakpointsChanged);
}

const Breakpoint* BreakpointsPanel::current() const {
  return list_->currentRow() < 0 ? nullptr : &listed_[list_->currentRow()];
}

void BreakpointsPanel::refresh() {
  if (!document_.facts()) return showHint("Open a model to set breakpoints");
  showContent();
  const int row = list_->currentRow();
  list_->clear();
  listed_ = document_.state().breakpoints;
  for (const Breakpoint& each : listed_) {
    auto* item = new QListWidgetItem(toQt(describe(each, document_.facts()->model())));
    item->setCheckState(each.isEnabled ? Qt::Checked : Qt::Unchecked);
    list_->addItem(item);
  }
  list_->setCurrentRow(std::min(row, list_->count() - 1));
  hint_->setVisible(listed_.empty());
}

void BreakpointsPanel::editAt(NodeRef node) {
  const std::vector<Breakpoint>& all = document_.state().breakpoints;
  const auto existing = std::ranges::find(all, std::optional(node), &Breakpoint::node);
  edit(existing == all.end() ? Breakpoint{.node = node} : *existing);
}

void BreakpointsPanel::edit(const Breakpoint& breakpoint) {
  auto* dialog = new BreakpointDialog(*document_.facts(), breakpoint, this);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QDialog::accepted, this,
          [=, this] { replace(breakpoint, dialog->breakpoint()); });
  connect(&document_, &Document::modelChanged, dialog, &QDialog::reject);
  dialog->open();
}

void BreakpointsPanel::replace(const Breakpoint& was, const std::optional<Breakpoint>& now) {
  reveal();
  document_.postForModel([was, now](Session& session) {
    std::vector<Breakpoint> breakpoints = session.state().breakpoints;
    auto place = std::ranges::find(breakpoints, was);
    if (place != breakpoints.end()) place = breakpoints.erase(place);
    if (now) breakpoints.insert(place, *now);
    session.setBreakpoints(std::move(breakpoints));
  });
}

}  // namespace cs

#include "widgets/tensor/tensor_header.h"

#include <QHBoxLayout>
#include <QMenu>
#include <QPainter>
#include <QToolButton>

#include "widgets/parts.h"
#include "widgets/tensor/tensor_actions.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

std::vector<AxisLayout> layoutsFitting(const Value& value) {
  std::vector<AxisLayout> fitting;
  for (const LayoutDomain domain : {LayoutDomain::Feature, LayoutDomain::Filter,
                                    LayoutDomain::DepthwiseFilter, LayoutDomain::Matrix}) {
    for (const AxisLayout layout : layoutsOf(domain)) {
      if (TensorView(value, {layout}).layout()) fitting.push_back(layout);
    }
  }
  return fitting;
}

QString quantizationOf(const TensorType& type) {
  if (!type.isQuantized()) return {};
  if (type.isPerChannel()) return QString("%1 scales").arg(type.quantization->scales.size());
  return QString("scale %1, zero point %2")
      .arg(formatNumber(type.scale(), 6))
      .arg(type.zeroPoint());
}

}  // namespace

TensorHeader::TensorHeader(ShownTensor& shown, const TensorActions& actions)
    : shown_(shown), textArea_(new QWidget) {
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(6, 2, 2, 2);
  row->setSpacing(0);
  textArea_->setFixedHeight(2 * fontMetrics().height());
  row->addWidget(textArea_, 1);
  const auto addButton = [&](const char* name, QMenu* menu) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setAutoRaise(true);
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    hideMenuArrow(*button);
    row->addWidget(button);
    return button;
  };
  layout_ = addButton("layout", new QMenu(this));
  layout_->setToolTip("The order of the axes, for viewing and exporting");
  connect(layout_->menu(), &QMenu::aboutToShow, this, &TensorHeader::fillLayoutMenu);
  connect(&shown, &ShownTensor::viewChanged, layout_->menu(), &QMenu::close);
  addButton("pin", nullptr)->setDefaultAction(actions.pin);
  QToolButton* more = addButton("more", actions.menu);
  more->setText("⋯");
  more->setToolTip("Display, edit and export");
}

void TensorHeader::refresh(const TensorType& declared, const QString& badge) {
  const ShownTensor::Subject& subject = shown_.subject();
  const TensorType& type = subject.value ? subject.value.type() : declared;
  const TensorView& view = shown_.view();
  badge_ = badge;
  details_ = toQt(nameOf(type.dtype) + ' ' +
                  formatDimensions(shown_.hasElements() ? view.shape() : type.shape));
  if (type.isQuantized() && shown_.showsStored()) details_ += ", as stored";
  textArea_->setToolTip(QString("<b>%1</b><br>%2<br>%3")
                            .arg(subject.name.toHtmlEscaped(), details_, quantizationOf(type)));
  layout_->setVisible(shown_.hasElements() && !layoutsFitting(subject.value).empty());
  layout_->setText((view.layout() ? toQt(nameOf(*view.layout())) : "Layout") + " ▾");
  update();
}

void TensorHeader::fillLayoutMenu() {
  QMenu* menu = layout_->menu();
  menu->clear();
  qDeleteAll(menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
  const auto add = [this](QMenu* to, const QString& text, bool isChecked,
                          const std::function<void()>& choose) {
    QAction* action = to->addAction(text, this, choose, Qt::QueuedConnection);
    action->setCheckable(true);
    action->setChecked(isChecked);
  };
  const std::optional<AxisLayout> viewed = shown_.view().layout();
  for (const AxisLayout layout : viewed ? layoutsOf(domainOf(*viewed)) : std::vector<AxisLayout>())
    add(menu, QString("View as %1").arg(toQt(nameOf(layout))), layout == viewed,
        [=, this] { shown_.viewIn(layout); });
  menu->addSeparator();

  QMenu* stored = menu->addMenu("Stored As");
  for (const AxisLayout layout : layoutsFitting(shown_.subject().value)) {
    add(stored, toQt(nameOf(layout)) + '\t' + toQt(nameOf(domainOf(layout))),
        layout == shown_.subject().layout.layout, [=, this] { shown_.setStoredLayout(layout); });
  }
  add(stored, "Unknown", !viewed, [this] { shown_.setStoredLayout(std::nullopt); });
}

void TensorHeader::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme& theme = Theme::of(palette());
  const QRect area = textArea_->geometry();
  QFont bold = font();
  bold.setBold(true);
  const QFontMetrics boldMetrics(bold);
  const int badgeWidth = badge_.isEmpty() ? 0 : boldMetrics.horizontalAdvance(badge_) + 8;
  const QString details =
      fontMetrics().elidedText(details_, Qt::ElideRight, area.width() - badgeWidth);
  painter.setPen(theme.faintText);
  painter.drawText(area, Qt::AlignBottom, details);
  painter.setFont(bold);
  painter.setPen(theme.warning);
  painter.drawText(area.adjusted(fontMetrics().horizontalAdvance(details) + 8, 0, 0, 0),
                   Qt::AlignBottom, badge_);
  painter.setPen(theme.text);
  painter.drawText(area, Qt::AlignTop,
                   boldMetrics.elidedText(shown_.subject().name, Qt::ElideMiddle, area.width()));
}

}  // namespace cs

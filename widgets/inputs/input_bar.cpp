#include "widgets/inputs/input_bar.h"

#include <QComboBox>
#include <QDir>
#include <QHBoxLayout>
#include <QLabel>

#include "widgets/document.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"

namespace cs {
namespace {

QString describe(const InputSource& source) {
  switch (source.kind) {
    case InputSource::Kind::Path: return QDir(toQt(printable(source.argument))).dirName();
    case InputSource::Kind::Constant: return "all " + toQt(printable(source.argument));
    case InputSource::Kind::Memory: return "from a script";
    case InputSource::Kind::Random: return "random";
  }
  return {};
}

QString describe(const InputState& inputs) {
  if (!inputs.problem.empty()) return "missing";
  if (inputs.request.generation) return "a prompt";
  if (inputs.origins.empty()) return "from a script";
  QStringList sources;
  for (const InputRecord::Origin& origin : inputs.origins) sources << describe(origin.source);
  sources.removeDuplicates();
  if (inputs.recordCount > 1) sources << QString("record %1").arg(inputs.record);
  return sources.join(", ");
}

}  // namespace

InputBar::InputBar(Document& document)
    : document_(document), sources_(new QLabel), signatures_(new QComboBox) {
  sources_->setObjectName("sources");
  sources_->setTextFormat(Qt::RichText);
  sources_->setForegroundRole(QPalette::PlaceholderText);
  sources_->setToolTip("What a run is given. Click to change it.");
  sources_->setMinimumWidth(1);
  signatures_->setObjectName("signatures");
  signatures_->setToolTip("The signature to show and run");
  signatures_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  signatures_->setMaximumWidth(200);
  signatures_->hide();
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->addWidget(sources_);
  row->addWidget(signatures_);

  connect(&document, &Document::inputsChanged, this, &InputBar::refresh);
  connect(sources_, &QLabel::linkActivated, this, &InputBar::clicked);
  connect(signatures_, &QComboBox::activated, this, [this](int index) {
    const Signature& signature = document_.facts()->model().signatures[index];
    if (document_.facts()->model().hasGraph(signature.graph)) document_.select({signature.graph});
    document_.postForModel([key = signature.key](Session& session) { session.setSignature(key); });
  });
}

void InputBar::refresh() {
  const SessionState& state = document_.state();
  const QString sources = fontMetrics().elidedText(describe(state.inputs), Qt::ElideMiddle, 200);
  sources_->setText("Input: " + linkTo("inputs", sources.toHtmlEscaped()));
  sources_->setVisible(!state.entry.inputs.empty());
  signatures_->clear();
  for (const Signature& signature : document_.facts()->model().signatures) {
    signatures_->addItem(toQt(printable(signature.key)));
    if (state.signature.empty() ? signature.graph == 0 : signature.key == state.signature)
      signatures_->setCurrentIndex(signatures_->count() - 1);
  }
  signatures_->setVisible(signatures_->count() > 1);
}

}  // namespace cs

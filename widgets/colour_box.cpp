#include "widgets/colour_box.h"

#include "widgets/document.h"
#include "widgets/text.h"

namespace cs {

using Source = ColouringChoice::Source;

ColourBox::ColourBox(Document& document) : document_(document) {
  setSizeAdjustPolicy(AdjustToContents);
  setMinimumContentsLength(10);
  setMaximumWidth(200);
  setFocusPolicy(Qt::TabFocus);
  connect(&document, &Document::modelChanged, this, [this] { follow(Source::Model); });
  connect(&document, &Document::valuesChanged, this, [this] { follow(Source::Run); });
  connect(&document, &Document::metricsChanged, this, [this] { follow(Source::Script); });
  connect(&document, &Document::comparisonChanged, this, [this] { follow(Source::Script); });
  connect(this, &QComboBox::currentIndexChanged, this, [this] {
    wanted_ = currentText();
    make();
  });
}

void ColourBox::follow(Source changed) {
  choices_ = colouringChoices(document_.state());
  if (choices_.empty()) return;
  bool isListed = count() == std::ssize(choices_) && changed != Source::Model;
  for (int index = 0; isListed && index < count(); ++index)
    isListed = itemText(index) == toQt(printable(choices_[index].name));
  if (!isListed) {
    const QSignalBlocker blocker(this);
    clear();
    for (const ColouringChoice& choice : choices_) addItem(toQt(printable(choice.name)));
    const auto published = std::ranges::find(choices_, Source::Script, &ColouringChoice::source);
    const int usual =
        published == choices_.end() ? 0 : static_cast<int>(published - choices_.begin());
    const int wanted = findText(wanted_);
    setCurrentIndex(wanted < 0 ? usual : wanted);
  }
  if (!isListed || choices_[currentIndex()].source == changed) make();
}

void ColourBox::make() {
  job_.start([make = choices_[currentIndex()].make](
                 const std::stop_token&) { return std::make_shared<const Colouring>(make()); },
             [this](const ColouringPtr& colouring) { Q_EMIT colouringChanged(colouring); });
}

}  // namespace cs

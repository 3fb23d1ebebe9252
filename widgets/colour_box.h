#pragma once

#include <QComboBox>

#include "core/workspace/colourings.h"
#include "widgets/latest_job.h"

namespace cs {

class Document;

/// "Colour by": lists what the document offers, and keeps the chosen colouring up to date. Until
/// the user chooses, a published number comes before the categories.
class ColourBox : public QComboBox {
  Q_OBJECT

 public:
  explicit ColourBox(Document& document);

 Q_SIGNALS:
  /// For the document's model as it is now.
  void colouringChanged(const cs::ColouringPtr& colouring);

 private:
  /// Makes the colouring again if it depends on what has changed.
  void follow(ColouringChoice::Source changed);
  void make();

  Document& document_;
  std::vector<ColouringChoice> choices_;
  /// The user's choice, which holds while a model does not offer it.
  QString wanted_;
  LatestJob job_;
};

}  // namespace cs

#pragma once

#include "core/analysis/model_facts.h"
#include "core/inputs/input_request.h"
#include "widgets/latest_job.h"
#include "widgets/panel.h"

class QCheckBox;
class QSpinBox;
class QVBoxLayout;

namespace cs {

class Document;
class ImageForm;
class InputRow;
class Paragraph;
class Session;
class SoundForm;

/// What the next run is given. A choice that does not fit stays in the panel with its reason, to be
/// corrected, while the session keeps the inputs that it had.
class InputsPanel : public Panel {
  Q_OBJECT

 public:
  explicit InputsPanel(Document& document);

 private:
  void refresh() override;
  void rebuildRows();
  void showSources();
  void showImageOptions();
  void showPreviews();
  void showProblem(const QString& problem);
  /// `changed` is the row whose source is new, if any.
  void submit(const InputRow* changed);
  void attempt(std::function<void(Session&)> command);

  Document& document_;
  QVBoxLayout* rowColumn_;
  std::vector<InputRow*> rows_;
  /// What the rows were built for.
  FactsPtr facts_;
  int32_t graph_ = -1;
  ImageForm* image_;
  SoundForm* sound_;
  QCheckBox* normalize_;
  QCheckBox* sequence_;
  QSpinBox* record_;
  Paragraph* recordName_;
  Paragraph* problem_;
  Paragraph* notices_;
  LatestJob previews_;
};

}  // namespace cs

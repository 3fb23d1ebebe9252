#pragma once

#include <QPushButton>
#include <optional>

namespace cs {

struct Finding;
struct SessionState;

/// What a verdict or a finding suggests. Each is a command that the menus have too.
enum class NextStep : uint8_t {
  Inspect,
  RunToSelection,
  GoToToken,
  ChooseInputs,
  WritePrompt,
  WriteHook,
  ChooseReference,
  ChooseReferenceModel,
  CompareOnAll,
  ChooseDataSet,
  Simplify,
  ShowPasses,
  FitToMicro,
  Quantize,
  SaveAs,
  ExportCulprit,
};

NextStep stepAfter(const Finding& finding, const SessionState& state);

/// It takes no room while it offers nothing.
class NextStepButton : public QPushButton {
  Q_OBJECT

 public:
  NextStepButton();

  void offer(std::optional<NextStep> step);

 Q_SIGNALS:
  void chosen(cs::NextStep step);

 private:
  NextStep step_{};
};

}  // namespace cs

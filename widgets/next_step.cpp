#include "widgets/next_step.h"

#include "core/analysis/finding.h"
#include "core/workspace/session_state.h"

namespace cs {
namespace {

struct Words {
  const char* title;
  const char* tip;
};

Words wordsFor(NextStep step) {
  using enum NextStep;
  switch (step) {
    case Inspect: return {"Inspect It", "Show what the file says about it"};
    case RunToSelection: return {"Run to It", "Pause before the operator, to see what it gets"};
    case GoToToken: return {"Go to the Token", "Pause before the turn in which the fault is made"};
    case ChooseInputs: return {"Open the Inputs", "See and change how the inputs are prepared"};
    case WritePrompt: return {"Try a Prompt", "Random inputs say little about a language model"};
    case WriteHook: return {"Write a Hook", "A Python function can stand in for its kernel"};
    case ChooseReference:
      return {"Compare with…", "Hold it against the original, to find the operator to blame"};
    case ChooseReferenceModel:
      return {"Score the Original…", "See which answers differ from those of another model"};
    case CompareOnAll: return {"Find the Cause", "Compare with the reference on all the records"};
    case ChooseDataSet: return {"Score a Data Set…", "See how often the answers are right"};
    case Simplify: return {"Simplify", "Remove the operators that the results do not need"};
    case ShowPasses: return {"Show the Passes", "List the rewrites that match this model"};
    case FitToMicro: return {"Fit to Micro", "Lower what TFLite Micro lacks, and shrink the arena"};
    case Quantize: return {"Quantize", "Int8 takes about a quarter of the flash and of the arena"};
    case SaveAs: return {"Save As…", "Write the changed model"};
    case ExportCulprit: return {"Export Culprit…", "Write it as a small model, with its inputs"};
  }
  return {};
}

}  // namespace

NextStep stepAfter(const Finding& finding, const SessionState& state) {
  using enum Finding::Kind;
  switch (finding.kind) {
    case Invalid:
    case Shape:
    case Oddity:
    case UnsetState:
    case PlanOverlap: return NextStep::Inspect;
    case NoKernel: return NextStep::WriteHook;
    case Dead: return NextStep::Simplify;
    case Target: return state.target == Target::Micro ? NextStep::FitToMicro : NextStep::ShowPasses;
    case Input: return NextStep::ChooseInputs;
    case Nan:
    case Infinity:
    case Float16:
    case RunFailed: return finding.node ? NextStep::RunToSelection : NextStep::ChooseInputs;
    case Scale:
    case BiasScale:
    case BiasRange:
    case ConcatRange:
    case MaskRange:
    case Saturation:
    case Collapse:
    case ConstantOutput:
    case Departure: break;
  }
  return NextStep::ChooseReference;
}

NextStepButton::NextStepButton() {
  setObjectName("nextStep");
  connect(this, &QPushButton::clicked, this, [this] { Q_EMIT chosen(step_); });
  hide();
}

void NextStepButton::offer(std::optional<NextStep> step) {
  setVisible(step.has_value());
  if (!step) return;
  step_ = *step;
  setText(wordsFor(step_).title);
  setToolTip(wordsFor(step_).tip);
}

}  // namespace cs

#pragma once

#include <QIcon>

namespace cs {

enum class Icon : uint8_t {
  Open,
  Save,
  Run,
  Pause,
  Stop,
  Restart,
  StepBack,
  StepOver,
  StepInto,
  StepOut,
  Close,
  Application
};

/// Drawn at any size in the colours of the palette at that moment.
QIcon iconOf(Icon icon);

}  // namespace cs

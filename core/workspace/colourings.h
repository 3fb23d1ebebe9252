#pragma once

#include "core/analysis/colouring.h"
#include "core/workspace/session_state.h"

namespace cs {

/// One of the things that "Colour by" and the operator table offer.
struct ColouringChoice {
  enum class Source : uint8_t { Model, Run, Script };

  std::string name;
  /// What it must be made again for.
  Source source;
  /// Any thread may call it.
  std::function<Colouring()> make;
};

/// The built-in ones, then those of the comparison, and all that has been published. Empty if no
/// model is open.
std::vector<ColouringChoice> colouringChoices(const SessionState& state);

}  // namespace cs

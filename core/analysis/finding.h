#pragma once

#include <optional>

#include "core/ir/model.h"

namespace cs {

/// Something that is wrong or odd in a model, in a run of it, or beside its reference. The window
/// links to its place, JSON prints its parts, and its text is made last.
struct Finding {
  enum class Kind : uint8_t {
    // From the file
    Invalid,
    Shape,
    NoKernel,
    Oddity,
    Scale,
    BiasScale,
    BiasRange,
    ConcatRange,
    MaskRange,
    UnsetState,
    Dead,
    PlanOverlap,
    Target,
    // From a run
    Nan,
    Infinity,
    Float16,
    Saturation,
    Collapse,
    Input,
    ConstantOutput,
    RunFailed,
    /// From a comparison: a result is further from its reference than rounding explains.
    Departure,
  };
  /// Healthy models have warnings too.
  enum class Severity : uint8_t { Warning, Fault };
  /// A number that the reason gives: {"channel", 3}.
  struct Figure {
    std::string_view name;
    double value;
  };

  Kind kind;
  Severity severity;
  /// Absent if it is about the model or a graph as a whole.
  std::optional<NodeRef> node;
  /// It calls the operator "it".
  std::string reason;
  /// The operand or result that it is about, if it is about one.
  TensorId tensor = kNoTensor;
  std::vector<Figure> figures{};

  bool isFault() const { return severity == Severity::Fault; }
  /// "operator 3 (LOG): " and the reason.
  std::string message(const Model& model) const;
};

inline Finding::Severity faultIf(bool isFault) {
  return isFault ? Finding::Severity::Fault : Finding::Severity::Warning;
}

/// As the JSON has them: "bias_scale", "fp16"; "fault", "warning".
std::string_view nameOf(Finding::Kind kind);
std::string_view nameOf(Finding::Severity severity);

}  // namespace cs

#include "core/analysis/finding.h"

namespace cs {

std::string Finding::message(const Model& model) const {
  return node ? nodeLabel(model, *node) + ": " + reason : reason;
}

std::string_view nameOf(Finding::Kind kind) {
  constexpr std::string_view kNames[] = {
      "invalid",    "shape",        "no_kernel",    "oddity",     "scale",
      "bias_scale", "bias_range",   "concat_range", "mask_range", "unset_state",
      "dead",       "plan_overlap", "target",       "nan",        "inf",
      "fp16",       "saturation",   "collapse",     "input",      "constant_output",
      "run_failed", "departure"};
  static_assert(std::size(kNames) == static_cast<size_t>(Finding::Kind::Departure) + 1);
  return kNames[static_cast<size_t>(kind)];
}

std::string_view nameOf(Finding::Severity severity) {
  return severity == Finding::Severity::Fault ? "fault" : "warning";
}

}  // namespace cs

#pragma once

#include "core/diagnose/evaluate/evaluation.h"
#include "core/diagnose/report/tables.h"

// An evaluation's tables. It must outlive them.

namespace cs {

/// The worst class first.
ComparisonTable classTable(const Evaluation& evaluation);
/// circle-eval-diff's measures of each output.
ComparisonTable distanceTable(const Evaluation& evaluation);
ComparisonTable preprocessingTable(const Evaluation& evaluation);

/// Where a comparison of one record leads: to its culprit, or else to the operator that loses most.
struct Lead {
  std::optional<NodeRef> node;
  std::string sentence;
};
Lead leadOf(const Comparison& comparison);

}  // namespace cs

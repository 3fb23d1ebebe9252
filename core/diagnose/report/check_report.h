#pragma once

#include "core/diagnose/check/model_check.h"

namespace cs {

/// What was found and what was covered, in two or three sentences: "No fault found. Checked the
/// file, and all 12 operators on random inputs."
std::string checkSummary(const Model& model, const CheckResult& result);

/// docs/checking.md lists the keys.
std::string checkAsJson(const Model& model, const CheckResult& result);

}  // namespace cs

#pragma once

#include "core/diagnose/check/model_check.h"

namespace cs {

/// docs/comparing.md lists the keys.
std::string checkAsJson(const Model& model, const CheckResult& result);

}  // namespace cs

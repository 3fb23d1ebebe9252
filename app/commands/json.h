#pragma once

#include <fmt/core.h>

#include "core/diagnose/report/json_text.h"

namespace cs {

inline void printJson(const Json& json) { fmt::print("{}", formatJson(json)); }

}  // namespace cs

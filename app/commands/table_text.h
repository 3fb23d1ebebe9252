#pragma once

#include "core/diagnose/report/tables.h"

namespace cs {

/// In columns, with "!" before each fault.
void printTable(const ComparisonTable& table);

}  // namespace cs

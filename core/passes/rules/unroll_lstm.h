#pragma once

#include "core/passes/pass.h"

namespace cs::passes {

Outcome unrollLstm(Match& m);

}  // namespace cs::passes

#pragma once

#include "core/ir/model.h"

namespace cs::test {

/// Changes one thing about the model, such as a size, a type, an option or an operand. Unlike a
/// changed byte, that leaves a file which opens, and often one that runs.
void mutateModel(Model& model, uint64_t seed);

}  // namespace cs::test

#pragma once

#include "core/passes/pass.h"

namespace cs::passes {

using Family = std::span<const PassDef>;

Family activations();
Family arithmetic();
Family cleanUp();
Family customOperators();
Family folding();
Family interfaces();
Family layouts();
Family lowerings();
Family micro();
Family normalizations();
Family quantization();
Family reshapes();
Family storage();
Family transformers();
Family weightFusions();

}  // namespace cs::passes

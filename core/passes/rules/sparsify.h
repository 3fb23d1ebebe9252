#pragma once

#include "core/passes/pass.h"

namespace cs::passes {

inline constexpr PassParameter kSparsifyParameters[] = {
    {.name = "sparsify_tensor", .summary = "The constant to store sparsely", .placeholder = "NAME"},
    {.name = "sparsify_block_size",
     .summary = "The size of a block along each axis that is cut into blocks",
     .placeholder = "N,..."},
    {.name = "sparsify_block_map",
     .summary = "The axes that are cut into blocks",
     .placeholder = "AXIS,...",
     .fallback = "0,1"},
    {.name = "sparsify_traversal_order",
     .summary = "The order of the levels: the axes, then those inside a block",
     .placeholder = "AXIS,...",
     .fallback = "0,1,2,3"},
    {.name = "sparsify_format",
     .summary = "Whether each level is dense or sparse",
     .placeholder = "d|s,...",
     .fallback = "d,s"},
};

int64_t sparsifyTensor(Rewriter& rewriter, const PassSettings& settings);

}  // namespace cs::passes

#pragma once

#include "core/diagram/strands.h"

// Step 4 of layout.h.

namespace cs {

/// The x of each piece's axis.
std::vector<double> placeStrands(const Pieces& graph, const Strands& strands);

}  // namespace cs

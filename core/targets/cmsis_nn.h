#pragma once

#include "core/targets/micro_footprint.h"

namespace cs::micro {

/// Turns what a reference kernel asks for into what the one that calls CMSIS-NN does.
void adjustForCmsisNn(const Graph& graph, const Node& node, Footprint& footprint);

}  // namespace cs::micro

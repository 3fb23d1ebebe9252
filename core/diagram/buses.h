#pragma once

#include "core/diagram/layout.h"

// Step 6 of layout.h.

namespace cs {

/// So many wires at one place would be a blot.
constexpr size_t kFewestOnABus = 12;

/// Buses that hand out run in the upper half of their gap, and those that gather in the lower.
void formBuses(std::span<Hop> hops);

}  // namespace cs

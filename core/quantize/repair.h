#pragma once

#include "core/diagnose/match/reference.h"
#include "core/quantize/quantizer.h"

// Making a quantized model anew from its float original.

namespace cs {

/// With the precision and the port types of a quantized model. Throws for a float one.
Recipe recipeLike(const Model& quantized, int32_t entry);

/// A notice for each input and output that code written for `old` would get wrong.
void noteMovedPorts(const Graph& old, const Graph& now, std::vector<std::string>& notices);

/// Whether the reference is a float model, and the other one has quantized activations.
bool canRepair(const ModelFacts& quantized, const Reference& reference);

/// `setup` is fitted to the quantized model, and the logs of the result lead from that too.
Quantized repairModel(const ModelPtr& quantized, const Reference& original, const TrialSetup& setup,
                      std::optional<Target> target);

}  // namespace cs

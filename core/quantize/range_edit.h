#pragma once

#include "core/passes/edit_log.h"
#include "core/quantize/precision.h"
#include "core/run/trial_setup.h"

// Choosing the range of one quantized tensor by hand.

namespace cs {

/// "-1.5, 6".
std::string spell(Range range);

/// `range` is as `spell` writes it. Its same-scale neighbours and the biases that depend on them
/// follow. Throws for a constant, and where a kernel demands the encoding that it has.
PassResult setRange(const Model& model, TensorRef tensor, const std::string& range);

/// What the tensor and its same-scale neighbours would hold on the records if they did not clip.
/// Throws if the records are random.
Range suggestRange(const ModelPtr& model, TensorRef tensor, const TrialSetup& setup);

}  // namespace cs

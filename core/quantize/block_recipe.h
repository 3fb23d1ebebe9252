#pragma once

#include "core/quantize/quantizer.h"

namespace cs {

/// Precision::Block4, for a valid float model. The setup's records are a prompt, or there is no
/// setup. docs/language-models.md gives the rules.
Quantized quantizeInBlocks(const ModelPtr& model, const TrialSetup* setup,
                           const QuantizeRequest& request);

}  // namespace cs

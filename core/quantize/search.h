#pragma once

#include "core/quantize/folds.h"
#include "core/quantize/quantizer.h"

namespace cs {

/// Tries the repairs and keeps those that improve the records that are held out. Fills
/// in the recipe, the steps, the drop and, by the stock's operators, the sensitivity.
void searchRepairs(Folds& folds, const QuantizeRequest& request, Quantized& outcome);

}  // namespace cs

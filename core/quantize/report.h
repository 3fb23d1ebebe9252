#pragma once

#include "core/diagnose/report/tables.h"
#include "core/quantize/quantizer.h"

// What a quantization did, in words, as a table and as JSON.

namespace cs {

/// "31.2 dB", or "31.2 dB, 93.5%" with labels.
std::string describe(const Standing& standing);
/// What the score was measured on and how it came out, and how much is in the recipe's precision.
std::vector<std::string> summaryOf(const Quantized& quantized);
/// Whether the worst part of the results is below the floor that no output passes.
bool isStillBroken(const Quantized& quantized);
/// It must outlive the table.
ComparisonTable stepTable(const Quantized& quantized);
/// docs/quantizing.md lists the keys.
std::string quantizationAsJson(const Quantized& quantized);

/// That of the last step that was kept.
Standing finalStanding(const Quantized& quantized);

}  // namespace cs

#pragma once

#include "core/analysis/colouring.h"

namespace cs {

struct Comparison;

/// In each, more decibels are better, and the colours are the same for every model.
enum class ComparisonScale : uint8_t {
  /// The local SQNR less the lowest that rounding could leave. It is negative at a fault.
  Margin,
  Local,
  Total,
};
constexpr ComparisonScale kComparisonScales[] = {ComparisonScale::Margin, ComparisonScale::Local,
                                                 ComparisonScale::Total};
std::string_view nameOf(ComparisonScale scale);

Colouring colourByComparison(const ModelFacts& facts, const Comparison& comparison,
                             ComparisonScale scale);

}  // namespace cs

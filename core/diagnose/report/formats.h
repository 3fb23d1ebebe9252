#pragma once

#include "core/diagnose/compare/comparison.h"

// A comparison as the text of a file. In each, what a model calls things stays text.

namespace cs {

enum class Detail : uint8_t { ByTensor, ByChannel };

/// A header and a line for each matched tensor, which by channel is followed by its channels'.
std::string comparisonAsCsv(const Comparison& comparison, Detail detail);
/// docs/comparing.md lists the keys.
std::string comparisonAsJson(const Comparison& comparison, Detail detail);
/// One page that loads nothing and runs no script.
std::string comparisonAsHtml(const Comparison& comparison);

/// As the extension says: CSV, JSON with every channel, or else HTML.
void saveReport(const Comparison& comparison, const std::string& path);

}  // namespace cs

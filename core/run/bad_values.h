#pragma once

#include "core/base/function_ref.h"
#include "core/run/observer.h"

// The values that breakpoints and `check` look for, and the rules for where they start.

namespace cs {

enum class BadValue : uint8_t { Nan, Infinity, BeyondFloat16 };

/// Whether the value holds one, wherever it comes from.
bool holdsBadValue(const Value& value, BadValue kind);
/// Whether it holds any of the three.
bool holdsBadValue(const Value& value);

/// The position in the operator's `result` of such a value that starts there, or -1. Constants and
/// the model's inputs are not computed, so their reader answers for them. Once one `hasStarted`, it
/// explains later ones of the other sign.
int64_t findStart(BadValue kind, const OperatorEvent& event, const Value& result,
                  FunctionRef<bool(TensorId)> isComputed, bool hasStarted);

/// The element with its operands' elements for an elementwise operator, and else their ranges.
std::string describeElement(const OperatorEvent& event, const Value& result, int64_t position);

/// The share of a quantized value at an end of its range, unless that end stands for zero.
double saturatedShare(const Value& value);

}  // namespace cs

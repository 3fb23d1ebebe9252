#pragma once

#include <stop_token>

#include "core/base/function_ref.h"
#include "core/run/interpreter.h"

namespace cs {

/// By tensor of subgraph 0: its inputs, and what its operators computed.
using Trace = std::vector<Value>;

/// Gives the value that later operators read instead of the one computed, or an empty one.
using Guide = FunctionRef<Value(TensorId, const Value&)>;

/// Runs subgraph 0.
Trace traceRun(Interpreter& interpreter, const std::vector<Value>& inputs,
               const std::stop_token& stop);
Trace traceRun(Interpreter& interpreter, const std::vector<Value>& inputs,
               const std::stop_token& stop, Guide guide);

}  // namespace cs

#pragma once

#include "core/base/function_ref.h"
#include "core/run/runner.h"

namespace cs {

/// By tensor of the subgraph that was run: its inputs, and what its operators computed.
using Trace = std::vector<Value>;

/// Gives the value that later operators read instead of the one computed, or an empty one.
using Guide = FunctionRef<Value(TensorId, const Value&)>;

Trace traceRun(Runner& runner, const std::vector<Value>& inputs);
/// `first` sees each operator's results before the guide does.
Trace traceRun(Runner& runner, const std::vector<Value>& inputs, Guide guide,
               Observer* first = nullptr);

}  // namespace cs

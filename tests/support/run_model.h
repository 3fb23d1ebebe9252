#pragma once

#include "core/base/function_ref.h"
#include "core/ir/value.h"
#include "core/ops/run_options.h"

namespace cs::test {

/// The outputs of subgraph 0, from a fresh state.
std::vector<Value> runModel(const ModelPtr& model, const std::vector<Value>& inputs,
                            const RunOptions& options = {});

/// The message of the Error that `action` throws; empty if it throws none.
std::string errorOf(FunctionRef<void()> action);

}  // namespace cs::test

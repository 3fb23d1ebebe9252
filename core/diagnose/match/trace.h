#pragma once

#include <stop_token>

#include "core/base/function_ref.h"
#include "core/run/interpreter.h"

namespace cs {

/// By tensor of the subgraph that was run: its inputs, and what its operators computed.
using Trace = std::vector<Value>;

/// Gives the value that later operators read instead of the one computed, or an empty one.
using Guide = FunctionRef<Value(TensorId, const Value&)>;

/// Runs one subgraph of a model, record after record.
class Runner {
 public:
  /// The program must outlive it.
  Runner(Program& program, int32_t graph, bool keepsState, std::stop_token stop)
      : program_(program),
        graph_(graph),
        keepsState_(keepsState),
        stop_(std::move(stop)),
        interpreter_(program) {}

  void run(const std::vector<Value>& inputs, Observer& observer);
  Trace trace(const std::vector<Value>& inputs);
  Trace trace(const std::vector<Value>& inputs, Guide guide);

 private:
  Program& program_;
  int32_t graph_;
  bool keepsState_;
  std::stop_token stop_;
  Interpreter interpreter_;
};

}  // namespace cs

#pragma once

#include "core/ir/value.h"
#include "core/ops/run_options.h"

namespace cs {

struct Resources;

/// One execution of a kernel: its operands and the results so far.
class Call {
 public:
  /// An absent input is an empty Value. The inputs and types must outlive the call. The outputs
  /// take over `room`, and a Value in it is written over in place of a new one.
  Call(std::span<const Value> inputs, std::span<const TensorTypePtr> outputTypes,
       Resources& resources, const RunOptions& options = {}, std::vector<Value> room = {})
      : inputs_(inputs),
        outputTypes_(outputTypes),
        outputs_(std::move(room)),
        resources_(&resources),
        threads_(options.threads),
        rounding_(options.rounding) {
    outputs_.resize(outputTypes.size());
  }

  int inputCount() const { return static_cast<int>(inputs_.size()); }
  int outputCount() const { return static_cast<int>(outputs_.size()); }
  bool has(int index) const { return index < inputCount() && inputs_[index]; }
  const Value& input(int index = 0) const { return inputs_[index]; }
  template <class T>
  std::span<const T> in(int index = 0) const {
    return inputs_[index].as<T>();
  }

  /// For a kernel that wraps another.
  void replaceInput(int index, Value value) {
    if (replaced_.empty()) replaced_.assign(inputs_.begin(), inputs_.end());
    replaced_[index] = std::move(value);
    inputs_ = replaced_;
  }

  const TensorType& outputType(int index = 0) const { return *outputTypes_[index]; }
  /// Allocated on first use, uninitialised.
  Value& output(int index = 0) {
    if (!outputs_[index]) outputs_[index] = Value::allocate(outputTypes_[index]);
    return outputs_[index];
  }
  template <class T>
  std::span<T> out(int index = 0) {
    return output(index).writable<T>();
  }
  /// Shares the bytes of `value`, under the output's type.
  void setOutput(int index, const Value& value) {
    outputs_[index] = value.viewedAs(outputTypes_[index]);
  }
  /// For the few results whose shape no rule can foresee.
  void setOutputWithOwnShape(int index, Value value) { outputs_[index] = std::move(value); }

  std::vector<Value> takeOutputs() { return std::move(outputs_); }

  /// Gives a state operand the value that later operators, and later runs, see.
  void update(int index, Value value) { updates_.emplace_back(index, std::move(value)); }
  const std::vector<std::pair<int, Value>>& updates() const { return updates_; }

  /// How far later operators, and later runs, find a stream of random numbers advanced.
  struct Draw {
    TensorRef stream;
    uint64_t blocks;
  };
  void setDraw(Draw draw) { draw_ = draw; }
  const std::optional<Draw>& draw() const { return draw_; }

  /// What an operator that has no state operand finds at its next execution.
  struct Memory {
    TensorRef owner;
    Value value;
  };
  void setMemory(Memory memory) { memory_ = std::move(memory); }
  const std::optional<Memory>& memory() const { return memory_; }

  Resources& resources() const { return *resources_; }
  int threads() const { return threads_; }
  /// The same in every call of a kernel.
  Rounding rounding() const { return rounding_; }

 private:
  std::span<const Value> inputs_;
  std::vector<Value> replaced_;
  std::span<const TensorTypePtr> outputTypes_;
  std::vector<Value> outputs_;
  std::vector<std::pair<int, Value>> updates_;
  std::optional<Draw> draw_;
  std::optional<Memory> memory_;
  Resources* resources_;
  int threads_;
  Rounding rounding_;
};

}  // namespace cs

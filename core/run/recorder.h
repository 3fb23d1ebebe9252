#pragma once

#include "core/run/observer.h"

namespace cs {

/// The latest value of every tensor that the latest run has touched, but for constants.
class Recorder : public Observer {
 public:
  explicit Recorder(const Model& model);

  void runStarted(const Model& model, int32_t graph, std::span<const Value> inputs) override;
  void beforeOperator(const OperatorEvent& event) override;
  void afterOperator(const OperatorEvent& event) override;

  /// Empty if the tensor has had no value yet.
  const Value& operator[](TensorRef tensor) const { return values_[tensor.graph][tensor.tensor]; }

 private:
  std::vector<std::vector<Value>> values_;
};

}  // namespace cs

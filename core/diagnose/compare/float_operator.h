#pragma once

#include "core/run/program.h"

namespace cs {

/// As float32, if the value is quantized or a float of another width; else as it is.
Value realsOf(const Value& value);
/// Float32 numbers, kept within the range of a quantized type. Other types hold them all.
Value clampedTo(const Value& reals, const TensorType& type);
/// `reals` + `to` - `from`; or just `reals`, unless all are float32 of one shape.
Value shifted(const Value& reals, const Value& to, const Value& from);
/// Whether they are one value, and not merely equal.
inline bool sharesBytes(const Value& a, const Value& b) {
  return a.bytes().data() == b.bytes().data();
}

/// One operator of a model, computed in float32 whatever its types.
class FloatOperator {
 public:
  /// `node` has the results of an operator of `graph`. Both the model and the graph are borrowed.
  FloatOperator(const Model& model, const Graph& graph, Node node)
      : format_(model.format), graph_(graph), node_(std::move(node)) {}

  /// Operands may be quantized. Nothing if it has no float kernel, or does more than compute.
  std::vector<Value> run(std::vector<Value> operands);

 private:
  void build(const std::vector<Value>& operands);

  Format format_;
  const Graph& graph_;
  Node node_;
  std::optional<Program> program_;
};

}  // namespace cs

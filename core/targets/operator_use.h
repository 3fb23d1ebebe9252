#pragma once

#include <unordered_map>

#include "core/ir/model.h"
#include "core/targets/type_set.h"

// An operator as a target looks at it, whether it is in a file or in the draft of a rewrite.

namespace cs {

class StaticTypes;
class Topology;

/// The graph around an operator.
class Surroundings {
 public:
  explicit Surroundings(const Graph& graph) : graph_(graph) {}
  virtual ~Surroundings() = default;

  /// For its tensors. Its nodes may be away.
  const Graph& graph() const { return graph_; }
  /// As inferred where a rule could, and else as declared.
  virtual const Shape& shape(TensorId id) const = 0;
  virtual bool hasFixedShape(TensorId id) const = 0;
  virtual bool isConstant(TensorId id) const = 0;
  /// Null if nothing computes the tensor.
  virtual const Node* producer(TensorId id) const = 0;
  virtual std::vector<const Node*> readers(TensorId id) const = 0;

  /// Whether a DEQUANTIZE makes the tensor from float16 weights, dense or sparse.
  bool isDecodedFloat16(TensorId id) const;
  /// Whether XNNPACK skips that DEQUANTIZE and reads the float16 itself. It does so where the
  /// tensor is dense, and serves only as the weights or bias of convolutions and FULLY_CONNECTED.
  bool staysFloat16(TensorId id) const;

 private:
  const Graph& graph_;
  mutable std::unordered_map<TensorId, bool> staysFloat16_;
};

/// Those of an operator in a model. The arguments must outlive it.
class StoredSurroundings : public Surroundings {
 public:
  StoredSurroundings(const Graph& graph, const Topology& topology, const StaticTypes& types)
      : Surroundings(graph), topology_(topology), types_(types) {}

  const Shape& shape(TensorId id) const override;
  bool hasFixedShape(TensorId id) const override;
  bool isConstant(TensorId id) const override;
  const Node* producer(TensorId id) const override;
  std::vector<const Node*> readers(TensorId id) const override;

 private:
  const Topology& topology_;
  const StaticTypes& types_;
};

/// A valid node in its surroundings. Element types and quantization are as the file stores them.
struct OperatorUse {
  const Node& node;
  const Surroundings& around;

  bool has(size_t input) const { return node.input(input) != kNoTensor; }
  const Tensor& tensor(TensorId id) const { return around.graph().tensors[id]; }
  const TensorType& input(size_t index = 0) const { return tensor(node.inputs[index]).type; }
  const TensorType& output(size_t index = 0) const { return tensor(node.outputs[index]).type; }
  const Shape& inputShape(size_t index = 0) const { return around.shape(node.inputs[index]); }
  const Shape& outputShape() const { return around.shape(node.outputs[0]); }

  /// False for an absent operand.
  bool inputIs(size_t index, TypeSet set) const {
    return has(index) && (typeSetOf(input(index)) & set) != 0;
  }
  bool outputIs(size_t index, TypeSet set) const {
    return node.output(index) != kNoTensor && (typeSetOf(output(index)) & set) != 0;
  }
  /// The highest of any operand or result.
  int64_t rank() const;
  /// Whether its operands have different shapes.
  bool broadcasts() const;
  /// "filter".
  std::string role(size_t input) const;
};

}  // namespace cs

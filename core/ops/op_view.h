#pragma once

#include "core/base/error.h"
#include "core/format/custom_options.h"
#include "core/ir/model.h"
#include "core/ir/options.gen.h"
#include "core/ir/value.h"
#include "core/ops/registry.h"

namespace cs {

/// Thrown to a rule that asks for what only a run can tell.
struct UnknownUntilRun : std::exception {};

/// A node with the types of its operands: what shape rules and `prepare` work from. It is borrowed
/// for the call, so kernels copy what they need.
class OpView {
 public:
  /// Gives the value of input `index`, or throws UnknownUntilRun.
  using ValueSource = std::function<Value(int index)>;

  /// `inputs` has null for an absent operand. The node's tensor ids must be in range.
  OpView(const Model& model, const Graph& graph, const Node& node,
         std::vector<const TensorType*> inputs, ValueSource values, Format conventions,
         bool followsMicro = false);

  const Model& model() const { return *model_; }
  const Graph& graph() const { return *graph_; }
  const Node& node() const { return *node_; }
  const OpEntry& definition() const { return *definition_; }
  bool followsTflite() const { return conventions_ == Format::Tflite; }
  bool followsMicro() const { return followsMicro_; }

  template <class Struct>
  Struct options() const {
    return node_->options.as<Struct>();
  }
  CustomOptions customOptions() const { return CustomOptions(node_->customOptions); }
  Activation fusedActivation() const;

  int inputCount() const { return static_cast<int>(inputs_.size()); }
  int outputCount() const { return static_cast<int>(outputs_.size()); }
  bool has(int index) const { return index < inputCount() && inputs_[index] != nullptr; }
  /// Present, and no index: a scale on it counts.
  bool holdsNumbers(int index) const {
    return has(index) && definition_->kindOf(index) != OperandKind::Index;
  }
  const TensorType& input(int index = 0) const;
  /// As declared while `infer` runs, and as inferred afterwards.
  const TensorType& output(int index = 0) const;
  const Tensor& inputTensor(int index) const { return graph_->tensors[node_->inputs[index]]; }
  /// Whether the file stores the operand. A graph input with data, or a hook, may still replace it.
  bool isConstant(int index) const;

  Value value(int index) const;
  /// Clamped to int32, so that arithmetic on them cannot overflow.
  Ints integers(int index) const;
  int64_t integer(int index) const;
  double real(int index) const;
  /// Operand `index`, read as a shape.
  Shape shapeOperand(int index) const;
  /// `axis`, which may count from the end, as an index below `rank`.
  int64_t axis(int64_t axis, int64_t rank) const;

  /// Throws with the operand's role before the message.
  template <class... Args>
  void check(bool holds, int index, fmt::format_string<const Args&...> message,
             const Args&... arguments) const {
    if (!holds) [[unlikely]] {
      reject(index, fmt::vformat(message, fmt::make_format_args(arguments...)));
    }
  }
  [[noreturn]] void reject(int index, const std::string& reason) const;
  [[noreturn]] void rejectType(int index) const;

  /// These return the operand's type.
  const TensorType& withRank(int index, int64_t rank) const;
  const TensorType& withRankAtLeast(int index, int64_t rank) const;
  const TensorType& withShape(int index, const Shape& shape) const;
  const TensorType& withType(int index, DType dtype) const;
  const TensorType& withIntegers(int index) const;
  /// An absent operand passes.
  void checkCount(int index, int64_t count) const;
  /// Equal element types, or two quantized ones.
  void checkTypeMatches(int index, int other) const;

  /// The types must outlive the view.
  void setOutputs(const Types& types);
  OpView withInputs(const Types& types, ValueSource values) const;

 private:
  const Model* model_;
  const Graph* graph_;
  const Node* node_;
  const OpEntry* definition_;
  std::vector<const TensorType*> inputs_;
  std::vector<const TensorType*> outputs_;
  ValueSource values_;
  Format conventions_;
  bool followsMicro_;
};

/// The shape rule of most operators with one operand.
Types sameAsInput(const OpView& op);

}  // namespace cs

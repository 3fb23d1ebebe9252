#pragma once

#include "core/ir/model.h"
#include "core/ir/options.gen.h"
#include "tests/support/values.h"

namespace cs::test {

/// Builds a model operator by operator. Tensors without a name are called t0, t1 and so on.
///
///     ModelBuilder b;
///     const TensorId x = b.input(f32({2}));
///     b.output(b.op(Op::Add, {x, b.constant(floats({2}, {1, 2}))}));
///     runModel(b.build(), {floats({2}, {3, 4})});
class ModelBuilder {
 public:
  explicit ModelBuilder(Format format = Format::Tflite);

  /// Later calls go to a new subgraph, whose index this returns.
  int32_t addGraph(std::string name = {});
  void selectGraph(int32_t index) { current_ = index; }

  TensorId tensor(TensorType type, std::string name = {});
  TensorId input(TensorType type, std::string name = {});
  TensorId constant(const Value& value, std::string name = {});
  TensorId variable(TensorType type, std::string name = {});
  void output(TensorId id) { graph().outputs.push_back(id); }

  /// An operator with one output, which is declared as its rule infers from the operands' types
  /// and constants. Throws if the rule does.
  TensorId op(Op code, std::vector<TensorId> inputs, Options options = {}, std::string name = {});
  /// With the output's type as given, right or wrong.
  TensorId op(Op code, std::vector<TensorId> inputs, Options options, TensorType result,
              std::string name = {});
  NodeId add(Node node);

  Graph& graph() { return model_.graphs[current_]; }
  Model& model() { return model_; }
  /// A copy in which every operator has an origin, as in a model that was read.
  ModelPtr build() const;

 private:
  Model model_;
  int32_t current_ = 0;
};

}  // namespace cs::test

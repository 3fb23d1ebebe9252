#include "core/ops/linear/signed_weights.h"

#include "core/ops/evaluation.h"

namespace cs {
namespace {

bool isSymmetricUint8(const OpView& op, int index) {
  return op.has(index) && op.input(index).dtype == DType::Uint8 && op.input(index).isQuantized() &&
         !op.input(index).isPerChannel() && op.input(index).zeroPoint() == 0;
}

}  // namespace

bool hasSignedWeightsInUint8(const OpView& op) {
  const Category category = op.definition().category;
  const bool takesWeights = category == Category::Convolution || category == Category::Matrix ||
                            category == Category::Recurrent ||
                            op.node().code == Op::EmbeddingLookup;
  if (!op.followsTflite() || !takesWeights || op.output().dtype != DType::Float32) return false;
  for (int i = 1; i < op.inputCount(); ++i) {
    if (isSymmetricUint8(op, i)) return true;
  }
  return false;
}

Kernel withSignedWeights(const OpView& op) {
  Types types(op.inputCount());
  std::vector<std::pair<int, TensorTypePtr>> views;
  for (int i = 0; i < op.inputCount(); ++i) {
    if (op.has(i)) types[i] = op.input(i);
    if (!isSymmetricUint8(op, i)) continue;
    types[i].dtype = DType::Int8;
    views.emplace_back(i, std::make_shared<TensorType>(types[i]));
  }
  return [views, inner = prepareNode(op.withInputs(types, [&](int i) { return op.value(i); }))](
             Call& call) {
    for (const auto& [index, type] : views)
      call.replaceInput(index, call.input(index).viewedAs(type));
    inner.run(call);
  };
}

}  // namespace cs

#pragma once

#include "core/ir/options.gen.h"
#include "core/ops/run_options.h"
#include "tests/support/values.h"

namespace cs::test {

/// Which operator, with its options.
struct Setting {
  Setting(Op code) : node{.code = code} {}
  template <class Struct>
  Setting(Op code, const Struct& options) : node{.code = code, .options = Options::of(options)} {}
  /// A custom operator, with the entries of a JSON object as its FlexBuffer.
  Setting(const char* customCode, const std::string& json = "{}");
  explicit Setting(Node whole) : node(std::move(whole)) {}

  Node node;
};

/// One operator with its operands, of which an empty Value is absent, and what must come out.
struct OperatorCase {
  Setting setting;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  Format format = Format::Tflite;
  /// The types of the node's intermediate tensors.
  std::vector<TensorType> intermediates{};

  /// The operands are constants, and the outputs are declared as expected.
  ModelPtr model() const;
  /// Throws unless the shape rule and the kernel give the outputs: floats within 1e-5 of the
  /// largest, and all else exactly.
  void verify(const RunOptions& options = {}) const;
};
using OperatorCases = std::vector<OperatorCase>;

OperatorCases joined(std::initializer_list<OperatorCases> lists);
OperatorCases elementwiseCases();
OperatorCases languageCases();
OperatorCases movementCases();
OperatorCases networkCases();
OperatorCases runtimeCases();
OperatorCases signalCases();

inline Value vec(const std::vector<float>& elements) {
  return floats({std::ssize(elements)}, elements);
}
inline Value real(float number) { return floats({}, {number}); }
inline Value whole(int64_t number) { return ints({}, {number}); }
inline Value flags(const Ints& elements) { return bools({std::ssize(elements)}, elements); }
/// A vector, unquantized or with one scale.
Value stored(DType dtype, const Ints& elements, float scale = 0, int64_t zeroPoint = 0);
inline Value longs(const Ints& elements) { return stored(DType::Int64, elements); }
inline Value int8s(const Ints& elements, float scale, int64_t zeroPoint = 0) {
  return stored(DType::Int8, elements, scale, zeroPoint);
}
inline Value uint8s(const Ints& elements, float scale, int64_t zeroPoint = 0) {
  return stored(DType::Uint8, elements, scale, zeroPoint);
}
inline Value int16s(const Ints& elements, float scale) {
  return stored(DType::Int16, elements, scale);
}
Value perChannel(DType dtype, Shape shape, const Ints& elements, std::vector<float> scales,
                 int32_t axis);

}  // namespace cs::test

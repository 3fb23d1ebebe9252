#include "tests/support/values.h"

#include <numeric>
#include <random>

#include "core/ir/convert.h"

namespace cs::test {

Value floats(Shape shape, const std::vector<float>& elements) {
  return Value::of(std::move(shape), elements);
}

Value ints(Shape shape, const Ints& elements) {
  return fromIntegers({DType::Int32, std::move(shape)}, elements);
}

Value list(const Ints& elements) { return ints({std::ssize(elements)}, elements); }

Value bools(Shape shape, const Ints& elements) {
  return fromIntegers({DType::Bool, std::move(shape)}, elements);
}

Value strings(Shape shape, const std::vector<std::string_view>& elements) {
  return Value::ofStrings(std::move(shape), elements);
}

Value ramp(Shape shape) {
  std::vector<float> elements(elementCount(shape));
  std::iota(elements.begin(), elements.end(), 0.0F);
  return floats(std::move(shape), elements);
}

Value noise(const TensorType& type, uint64_t seed) {
  std::mt19937_64 random(seed);
  if (isFloat(type.dtype)) {
    std::vector<float> elements(type.count());
    for (float& x : elements) x = static_cast<float>(random() % 65536) / 32768 - 1;
    return cast(floats(type.shape, elements), type.dtype);
  }
  const IntegerRange range = type.dtype == DType::Bool ? IntegerRange{0, 1} : rangeOf(type.dtype);
  const int64_t lowest = std::max<int64_t>(range.lowest, INT16_MIN);
  const int64_t choices = std::min<int64_t>(range.highest, INT16_MAX) - lowest + 1;
  Ints elements(type.count());
  for (int64_t& x : elements) x = lowest + static_cast<int64_t>(random() % choices);
  return fromIntegers(type, elements);
}

TensorType f32(Shape shape) { return {DType::Float32, std::move(shape)}; }

TensorType quantized(DType dtype, Shape shape, float scale, int64_t zeroPoint) {
  return {dtype, std::move(shape), perTensorQuantization(scale, zeroPoint)};
}

Numbers numbersOf(const Value& value) {
  Numbers numbers(value.count());
  readNumbers(value, 0, numbers);
  return numbers;
}

}  // namespace cs::test

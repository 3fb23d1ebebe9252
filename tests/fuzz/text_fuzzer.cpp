#include "core/inputs/input_fitting.h"
#include "tests/fuzz/harness.h"

namespace cs::test {

/// The text's length picks the tensor that receives it.
void fuzz(const Bytes& input) {
  static const Tensor kTensors[] = {
      {.type = {DType::Float32, {2, 3}}},
      {.type = {DType::Float16, {1, 1}}, .signature = {-1, -1}},
      {.type = {DType::Int8, {1, 1}, perTensorQuantization(0.5, -3)}, .signature = {1, -1}},
      {.type = {DType::Int64, {1}}, .signature = {-1}},
      {.type = {DType::Bool, {1}}, .signature = {-1}},
      {.type = {DType::String, {1}}, .signature = {-1}},
      {.type = {DType::Uint8, {2}}},
  };
  const Tensor& tensor = kTensors[input.size() % std::size(kTensors)];
  const bool isSequence = input.size() % 3 == 0;
  std::vector<std::string> notices;
  const Value array =
      arrayFor(bytesDatum("", Datum::Form::Text, input), tensor, isSequence, notices);
  fitInput(array, tensor, notices);
}

}  // namespace cs::test

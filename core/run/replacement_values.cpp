#include "core/run/replacement_values.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/inputs/input_fitting.h"

namespace cs {

Value withElement(const Value& value, int64_t position, const std::string& text, bool isStored) {
  require(value && position >= 0 && position < value.count(), "there is no such element");
  const TensorType& type = value.type();
  TensorType scalar{type.dtype};
  if (type.isQuantized()) {
    const AxisSplit split = type.channels();
    const int64_t channel = position / split.inner % split.size;
    scalar.quantization = perTensorQuantization(type.scale(channel), type.zeroPoint(channel));
  }
  const Value element = filledValue(scalar, text, isStored);
  Value edited = value.clone();
  std::copy_n(element.bytes().data(), element.bytes().size(),
              edited.writableBytes() + position * element.bytes().size());
  // A string's characters still belong to `element`.
  return type.dtype == DType::String ? edited.clone() : edited;
}

Value filledValue(const TensorType& type, const std::string& text, bool isStored) {
  return {type, constantValue(isStored ? TensorType{type.dtype, type.shape} : type, text).bytes()};
}

Value loadedValue(const std::string& path, const Model& model, TensorRef tensor,
                  const Tensor& target, std::vector<std::string>& notices) {
  return withContext(path, [&] {
    const DataSetPtr file = openDataSet(path);
    require(file->size() == 1, "it holds {} records, and a tensor takes one", file->size());
    const std::vector<Datum> data = file->read(0);
    const std::string name = tensorLabel(model.graphs[tensor.graph], tensor.tensor);
    const auto own = data.size() == 1 ? data.begin() : std::ranges::find(data, name, &Datum::name);
    require(own != data.end(), "none of its {} arrays is named '{}'", data.size(), printable(name));
    return fitInput(arrayFor(*own, model, tensor, {}, notices), target, notices);
  });
}

}  // namespace cs

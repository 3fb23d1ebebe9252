#include "core/compute/encoding.h"

#include "core/compute/quantized_vectors.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

bool hasVectorLoop(const TensorType& type) {
  const DType dtype = type.dtype;
  return (dtype == DType::Int8 || dtype == DType::Uint8 || dtype == DType::Int16) &&
         type.isQuantized() && !type.isPerChannel() && type.scale() > 0 &&
         type.zeroPoint() >= INT16_MIN && type.zeroPoint() <= INT16_MAX;
}

}  // namespace

Value encodedAs(const Value& value, const TensorType& encoding) {
  if (sameEncoding(value.type(), encoding)) return value;
  if (!value.type().isQuantized() && !encoding.isQuantized()) return cast(value, encoding.dtype);
  const Value reals = dequantize(value);
  if (!hasVectorLoop(encoding)) return quantize(reals, encoding);
  Value stored = Value::allocate(encoding.withShape(value.shape()));
  const IntegerRange range = rangeOf(encoding.dtype);
  quantize(reals.as<float>(), encoding.scale(),
           {encoding.dtype, static_cast<int32_t>(encoding.zeroPoint()),
            static_cast<int32_t>(range.lowest), static_cast<int32_t>(range.highest)},
           stored.writableBytes());
  return stored;
}

}  // namespace cs

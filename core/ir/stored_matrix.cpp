#include "core/ir/stored_matrix.h"

#include "core/ir/convert.h"
#include "core/ir/packed_types.h"

namespace cs {
namespace {

template <class T>
std::vector<T> partOf(const std::vector<T>& all, int64_t first, int64_t count) {
  return all.size() > 1 ? std::vector(all.begin() + first, all.begin() + first + count) : all;
}

QuantizationPtr quantizationOfRows(const TensorType& type, int64_t first, int64_t count) {
  if (!type.isPerChannel() || type.channelAxis() != 0 || count == type.dim(0))
    return type.quantization;
  return std::make_shared<Quantization>(
      Quantization{.scales = partOf(type.quantization->scales, first, count),
                   .zeroPoints = partOf(type.quantization->zeroPoints, first, count)});
}

}  // namespace

Value StoredMatrix::expand(int64_t first, int64_t count) const {
  Value stored = unpackElements({code, {count, depth()}, quantizationOfRows(*type, first, count)},
                                codes.slice(first * rowBytes(), count * rowBytes()));
  if (blockSize == 0) return stored;
  const auto ofRows = [&](const Value& all) -> Value {
    if (!all) return {};
    const int64_t bytes = all.bytes().size() / rows();
    return {{all.dtype(), {count * depth() / blockSize}},
            all.bytes().slice(first * bytes, count * bytes)};
  };
  return applyBlocks(stored, blockSize, ofRows(blockScales), ofRows(blockZeroPoints));
}

Value applyBlocks(const Value& stored, int64_t blockSize, const Value& scales,
                  const Value& zeroPoints) {
  const Value factors = cast(scales, DType::Float32);
  const Value origins =
      zeroPoints ? cast(zeroPoints, DType::Float32) : Value::zeros(factors.type());
  Value result = stored.dtype() == DType::Float32 ? stored.clone() : cast(stored, DType::Float32);
  float* real = result.writable<float>().data();
  const float* origin = origins.as<float>().data();
  for (const float scale : factors.as<float>()) {
    const float zeroPoint = *origin++;
    for (int64_t i = 0; i < blockSize; ++i, ++real) *real = (*real - zeroPoint) * scale;
  }
  return result;
}

}  // namespace cs

#include "core/ir/tensor_type.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

namespace cs {

AxisSplit TensorType::channels() const {
  if (!isPerChannel()) return {1, 1, count()};
  const int64_t axis = channelAxis();
  if (axis < 0 || axis >= rank() || shape[axis] != std::ssize(quantization->scales)) {
    fail("{} scales along axis {} do not fit shape {}", quantization->scales.size(), axis,
         formatShape(shape));
  }
  return splitAt(shape, axis);
}

bool sameEncoding(const TensorType& a, const TensorType& b) {
  if (a.dtype != b.dtype || a.isQuantized() != b.isQuantized()) return false;
  if (!a.isQuantized()) return true;
  if (a.quantization->scales != b.quantization->scales) return false;
  for (int64_t channel = 0; channel < std::ssize(a.quantization->scales); ++channel) {
    if (a.zeroPoint(channel) != b.zeroPoint(channel)) return false;
  }
  return !a.isPerChannel() || a.channelAxis() == b.channelAxis();
}

void requireSaneType(const TensorType& type) {
  const int size = elementSize(type.dtype);
  requireSaneShape(type.shape);
  if (type.count() * size > limits::kTensorBytes) {
    fail("{} is above the limit of {} for a tensor", formatType(type),
         formatBytes(limits::kTensorBytes));
  }
  if (!type.isQuantized()) return;
  type.channels();
  const Quantization& quantization = *type.quantization;
  require(quantization.zeroPoints.size() <= 1 ||
              quantization.zeroPoints.size() == quantization.scales.size(),
          "{} zero points do not go with {} scales", quantization.zeroPoints.size(),
          quantization.scales.size());
  // Not the element type's own range: some files keep uint8 zero points on int8 data.
  const int64_t bound = elementSize(type.dtype) == 1 ? UINT8_MAX : UINT16_MAX;
  for (const int64_t zeroPoint : quantization.zeroPoints) {
    if (zeroPoint < -bound || zeroPoint > bound) {
      fail("zero point {} is out of range for {}", zeroPoint, nameOf(type.dtype));
    }
  }
}

std::string formatType(const TensorType& type) {
  return nameOf(type.dtype) + formatShape(type.shape);
}

}  // namespace cs

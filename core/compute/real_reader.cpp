#include "core/compute/real_reader.h"

#include "core/ir/convert.h"

namespace cs {

bool isNumeric(DType type) {
  const DTypeKind kind = kindOf(type);
  return kind != DTypeKind::String && kind != DTypeKind::Handle && kind != DTypeKind::Unknown;
}

Value asStored(const Value& value) {
  if (!value.type().isQuantized()) return value;
  return {{value.dtype(), value.shape(), perTensorQuantization(1, 0)}, value.bytes()};
}

RealReader::RealReader(const Value& value)
    : value_(value), isQuantized_(value.type().isQuantized()), channels_(value.type().channels()) {
  if (!isQuantized_) return;
  lowest_ = static_cast<double>(rangeOf(value.dtype()).lowest);
  highest_ = static_cast<double>(rangeOf(value.dtype()).highest);
}

void RealReader::read(int64_t first, std::span<double> reals, std::span<uint8_t> ends) const {
  readNumbers(value_, first, reals);
  if (!isQuantized_) return;
  const Quantization& quantization = *value_.type().quantization;
  const double lowest = lowest_;
  const double highest = highest_;
  const int64_t count = std::ssize(reals);
  int64_t channel = first / channels_.inner % channels_.size;
  int64_t runEnd = channels_.inner - first % channels_.inner;
  for (int64_t i = 0; i < count; runEnd += channels_.inner) {
    const auto zero = static_cast<double>(quantization.zeroPoint(channel));
    const double scale = quantization.scale(channel);
    for (const int64_t end = std::min(runEnd, count); i < end; ++i) {
      const double stored = reals[i];
      ends[i] = (stored <= lowest || stored >= highest) && stored != zero;
      reals[i] = (stored - zero) * scale;
    }
    if (++channel == channels_.size) channel = 0;
  }
}

double RealReader::at(int64_t position) const {
  const double stored = numberAt(value_, position);
  if (!isQuantized_) return stored;
  const Quantization& quantization = *value_.type().quantization;
  const int64_t channel = channels_.size == 1 ? 0 : position / channels_.inner % channels_.size;
  return (stored - static_cast<double>(quantization.zeroPoint(channel))) *
         quantization.scale(channel);
}

int RealReader::saturationAt(int64_t position) const {
  double real = 0;
  uint8_t isAtEnd = 0;
  read(position, {&real, 1}, {&isAtEnd, 1});
  return isAtEnd == 0 ? 0 : real < 0 ? -1 : 1;
}

}  // namespace cs

#include "core/diagnose/match/alignment.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/compute/real_reader.h"
#include "core/compute/strided.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// `bytes` in the encoding of `own`.
Value encodedBytes(const Bytes& bytes, const TensorType& own, const Shape& shape) {
  return {own.isPerChannel() ? own : own.withShape(shape), bytes};
}

Value typedBytes(const Bytes& bytes, const TensorType& own) {
  const int64_t count = own.count();
  if (bytes.size() == count * elementSize(own.dtype)) return encodedBytes(bytes, own, {count});
  const bool isFloat32 = bytes.size() == count * elementSize(DType::Float32);
  return isFloat32 ? Value({DType::Float32, {count}}, bytes) : Value();
}

/// Integers are stored values, which printf may have taken for unsigned or widened to 32 bits. Hex
/// numbers may also be bytes, or the bits of floats.
Value typedNumbers(const ReferenceTensor& printed, const TensorType& own) {
  const Value& numbers = printed.value;
  const bool isHex = printed.form == ReferenceTensor::Form::Hex;
  const int64_t count = own.count();
  const int size = elementSize(own.dtype);
  const bool areBytes = isHex && numbers.count() == count * size;
  if (numbers.count() != count && !areBytes) return {};
  const std::span<const double> all = numbers.as<double>();
  const auto [least, most] = std::ranges::minmax(all);
  const bool areWhole = std::ranges::all_of(all, [](double x) { return x == std::trunc(x); });
  // Zeros and ones are written either way. Other whole numbers are stored values.
  const bool areBits = least >= 0 && most <= 1;
  const bool areReal = isFloat(own.dtype) ? printed.resolution > 0 || !areWhole || areBits
                                          : !areWhole || (printed.resolution > 0 && areBits);
  if (areReal && !isHex)
    return isFloat(own.dtype) || own.isQuantized() ? cast(numbers, DType::Float32) : Value();
  if (!areWhole || (isFloat(own.dtype) && !isHex)) return {};

  const double levels = std::ldexp(1, 8 * (areBytes ? 1 : size));
  Ints integers = integersOf(cast(numbers, DType::Int64));
  for (int64_t& integer : integers) {
    if (isHex && size < 4 && integer > INT32_MAX) integer -= int64_t{1} << 32;
    const auto number = static_cast<double>(integer);
    if (number < -levels / 2 || number >= levels) return {};
  }
  const DType word = areBytes || size == 1 ? DType::Uint8
                     : size == 2           ? DType::Uint16
                     : size == 4           ? DType::Uint32
                                           : DType::Uint64;
  return typedBytes(fromIntegers({word, numbers.shape()}, integers).bytes(), own);
}

}  // namespace

Value typedLike(const ReferenceTensor& reference, const TensorType& own) {
  const Value& value = reference.value;
  if (!value || !isNumeric(own.dtype) || !isNumeric(value.dtype()) || own.count() == 0) return {};
  if (reference.form == ReferenceTensor::Form::Raw) return typedBytes(value.bytes(), own);
  if (reference.isPrinted()) return typedNumbers(reference, own);
  if (value.count() != own.count()) return {};
  if (isFloat(value.dtype()) || value.type().isQuantized()) return value;
  if (!own.isQuantized()) return isFloat(own.dtype) ? Value() : value;
  return value.dtype() == memoryType(own.dtype) ? encodedBytes(value.bytes(), own, value.shape())
                                                : Value();
}

std::vector<Ints> layoutsFitting(const Shape& own, const Shape& reference) {
  const Shape wanted = squeezed(reference);
  const bool isFlat = wanted.size() <= 1;
  std::vector<Ints> layouts;
  if (squeezed(own) == wanted) layouts.emplace_back();
  if (own.size() >= 3 && squeezed(own).size() > 1) {
    Ints channelsFirst(own.size());
    std::iota(channelsFirst.begin(), channelsFirst.end(), 0);
    Ints channelsLast = channelsFirst;
    std::rotate(channelsFirst.begin() + 1, channelsFirst.end() - 1, channelsFirst.end());
    std::rotate(channelsLast.begin() + 1, channelsLast.begin() + 2, channelsLast.end());
    for (const Ints& axes : {channelsFirst, channelsLast}) {
      if (isFlat || squeezed(permuted(own, axes)) == wanted) layouts.push_back(axes);
    }
  }
  // Otherwise one may be a reshape of the other.
  if (squeezed(own) != wanted && (isFlat || layouts.empty())) layouts.emplace(layouts.begin());
  return layouts;
}

Ints stridesInReference(const Shape& shape, const Ints& axes) {
  if (axes.empty()) return stridesOf(shape);
  const Ints theirs = stridesOf(permuted(shape, axes));
  Ints strides(shape.size());
  for (size_t i = 0; i < axes.size(); ++i) strides[axes[i]] = theirs[i];
  return strides;
}

Value relaid(const Value& reference, const Shape& shape, const Ints& axes) {
  if (axes.empty() && reference.shape() == shape) return reference;
  const Value source = reference.type().isPerChannel() ? dequantize(reference) : reference;
  if (axes.empty()) return source.reshaped(shape);
  Value result = Value::allocate(source.type().withShape(shape));
  copyStrided(shape, elementSize(source.dtype()), source.bytes().data(),
              {0, stridesInReference(shape, axes)}, result.writableBytes(), {0, stridesOf(shape)});
  return result;
}

std::optional<Alignment> alignExcerpt(const Value& own, const ReferenceTensor& printed) {
  constexpr double kFarBetter = 0.1;
  if (!printed.isPrinted() || !printed.value || own.type().isPerChannel()) return std::nullopt;
  const int64_t count = printed.value.count();
  const int64_t missing = own.count() - count;
  const Value typed = missing > 0 ? typedLike(printed, own.type().withShape({count})) : Value();
  if (!typed) return std::nullopt;
  const RealReader ours(own);
  const RealReader theirs(typed);
  const auto errorAt = [&](int64_t at, int64_t shift) {
    return std::pow(ours.at(at + shift) - theirs.at(at), 2);
  };
  double error = 0;
  for (int64_t i = 0; i < count; ++i) error += errorAt(i, 0);
  Alignment best{.head = count};
  double least = kFarBetter * error;
  for (int64_t head = count - 1; head >= 0; --head) {
    error += errorAt(head, missing) - errorAt(head, 0);
    if (error >= least) continue;
    least = error;
    best = {.head = head, .tail = count - head};
  }
  return best;
}

Value excerptOf(const Value& own, const Alignment& alignment) {
  if (!own || !alignment.isExcerpt()) return own;
  if (own.count() < alignment.head + alignment.tail) return {};
  const int64_t size = elementSize(own.dtype());
  Value excerpt = Value::allocate(own.type().withShape({alignment.head + alignment.tail}));
  const std::byte* all = own.bytes().data();
  std::memcpy(excerpt.writableBytes(), all, alignment.head * size);
  std::memcpy(excerpt.writableBytes() + alignment.head * size,
              all + (own.count() - alignment.tail) * size, alignment.tail * size);
  return excerpt;
}

Value alignedWith(const TensorType& own, const ReferenceTensor& reference,
                  const Alignment& alignment) {
  const int64_t excerpt = alignment.head + alignment.tail;
  if (excerpt > 0)
    return excerpt <= own.count() ? typedLike(reference, own.withShape({excerpt})) : Value();
  const Value typed = typedLike(reference, own);
  const bool fits = alignment.axes.empty() || alignment.axes.size() == own.shape.size();
  return typed && fits ? relaid(typed, own.shape, alignment.axes) : Value();
}

}  // namespace cs

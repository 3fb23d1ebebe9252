#include "core/ir/convert.h"

#include <fmt/format.h>

#include "core/base/error.h"

namespace cs {
namespace {

template <class T>
const T* elementsOf(const Value& value) {
  return reinterpret_cast<const T*>(value.bytes().data());
}

template <class T>
T* elementsOf(Value& value) {
  return reinterpret_cast<T*>(value.writableBytes());
}

/// Calls `action` with a zero of the C++ type that holds integers of `dtype`.
void withIntegerType(DType dtype, auto&& action) {
  switch (memoryType(dtype)) {
    case DType::Int8: return action(int8_t{});
    case DType::Int16: return action(int16_t{});
    case DType::Int32: return action(int32_t{});
    case DType::Int64: return action(int64_t{});
    case DType::Uint8: return action(uint8_t{});
    case DType::Uint16: return action(uint16_t{});
    case DType::Uint32: return action(uint32_t{});
    case DType::Uint64: return action(uint64_t{});
    default: fail("an operand is {} where an integer type is needed", nameOf(dtype));
  }
}

void writeNumbers(Value& value, int64_t first, std::span<const double> numbers) {
  const auto write = [&]<class T>(T* target, auto convert) {
    std::ranges::transform(numbers, target + first, convert);
  };
  const auto narrow = [](double x) { return static_cast<float>(x); };
  switch (memoryType(value.dtype())) {
    case DType::Float32: return write(elementsOf<float>(value), narrow);
    case DType::Float64: return write(elementsOf<double>(value), std::identity());
    case DType::Float16:
      return write(elementsOf<uint16_t>(value),
                   [&](double x) { return floatToFloat16(narrow(x)); });
    case DType::Bfloat16:
      return write(elementsOf<uint16_t>(value),
                   [&](double x) { return floatToBfloat16(narrow(x)); });
    case DType::Bool:
      return write(elementsOf<Boolean>(value), [](double x) { return toBoolean(x != 0); });
    case DType::Complex64:
      return write(elementsOf<Complex>(value), [&](double x) { return Complex{narrow(x), 0}; });
    default:
      withIntegerType(value.dtype(), [&]<class T>(T) {
        const IntegerRange range = rangeOf(value.dtype());
        write(elementsOf<T>(value), [&](double x) { return static_cast<T>(saturate(x, range)); });
      });
  }
}

/// Calls `action(first, count, scale, zeroPoint)` for each run of elements of one channel.
void forEachChannelRun(const TensorType& type, auto&& action) {
  const auto [outer, channels, inner] = type.channels();
  for (int64_t run = 0; run < outer * channels; ++run) {
    action(run * inner, inner, type.scale(run % channels), type.zeroPoint(run % channels));
  }
}

}  // namespace

void readNumbers(const Value& value, int64_t first, std::span<double> numbers) {
  const auto read = [&]<class T>(const T* source, auto convert) {
    std::transform(source + first, source + first + numbers.size(), numbers.begin(), convert);
  };
  using Pair = std::array<double, 2>;
  switch (memoryType(value.dtype())) {
    case DType::Float32: return read(elementsOf<float>(value), std::identity());
    case DType::Float64: return read(elementsOf<double>(value), std::identity());
    case DType::Float16: return read(elementsOf<uint16_t>(value), float16ToFloat);
    case DType::Bfloat16: return read(elementsOf<uint16_t>(value), bfloat16ToFloat);
    case DType::Bool: return read(elementsOf<Boolean>(value), isTrue);
    case DType::Complex64:
      return read(elementsOf<Complex>(value), [](Complex z) { return z.real; });
    case DType::Complex128: return read(elementsOf<Pair>(value), [](Pair z) { return z[0]; });
    default:
      withIntegerType(value.dtype(), [&]<class T>(T) {
        read(elementsOf<T>(value), [](T x) { return static_cast<double>(x); });
      });
  }
}

double numberAt(const Value& value, int64_t index) {
  double number = 0;
  readNumbers(value, index, {&number, 1});
  return number;
}

double realAt(const Value& value, int64_t index) {
  const TensorType& type = value.type();
  if (!type.isQuantized()) return numberAt(value, index);
  const AxisSplit split = type.channels();
  const int64_t channel = index / split.inner % split.size;
  return (numberAt(value, index) - static_cast<double>(type.zeroPoint(channel))) *
         type.scale(channel);
}

std::string formatElement(const Value& value, int64_t index) {
  switch (kindOf(value.dtype())) {
    case DTypeKind::String: return std::string(value.as<std::string_view>()[index]);
    case DTypeKind::Bool: return isTrue(value.as<Boolean>()[index]) ? "true" : "false";
    case DTypeKind::Float:
      if (value.dtype() == DType::Float64) return fmt::format("{}", numberAt(value, index));
      return fmt::format("{}", static_cast<float>(numberAt(value, index)));
    case DTypeKind::Complex:
      if (value.dtype() == DType::Complex128) {
        const double* parts = elementsOf<double>(value) + 2 * index;
        return fmt::format("{}{:+}i", parts[0], parts[1]);
      }
      return fmt::format("{}{:+}i", value.as<Complex>()[index].real,
                         value.as<Complex>()[index].imag);
    default: {
      std::string text;
      withIntegerType(value.dtype(),
                      [&]<class T>(T) { text = std::to_string(elementsOf<T>(value)[index]); });
      return text;
    }
  }
}

Ints integersOf(const Value& value) {
  if (value.dtype() == DType::Bool) return integersOf(cast(value, DType::Uint8));
  Ints integers;
  withIntegerType(value.dtype(), [&]<class T>(T) {
    integers.assign(elementsOf<T>(value), elementsOf<T>(value) + value.count());
  });
  return integers;
}

Value fromIntegers(TensorType type, std::span<const int64_t> integers) {
  Value value = Value::allocate(std::move(type));
  require(value.count() == std::ssize(integers), "{} elements do not fill shape {}",
          integers.size(), formatShape(value.shape()));
  if (value.dtype() == DType::Bool) {
    std::ranges::transform(integers, elementsOf<Boolean>(value), toBoolean);
  } else {
    withIntegerType(value.dtype(), [&]<class T>(T) {
      std::ranges::transform(integers, elementsOf<T>(value),
                             [](int64_t x) { return static_cast<T>(x); });
    });
  }
  return value;
}

Value cast(const Value& value, DType dtype) {
  if (value.dtype() == dtype) return value;
  if (isInteger(value.dtype()) && isInteger(dtype)) {
    return fromIntegers({dtype, value.shape()}, integersOf(value));
  }
  constexpr int64_t kChunk = 1024;
  Value result = Value::allocate({dtype, value.shape()});
  double numbers[kChunk];
  for (int64_t first = 0; first < value.count(); first += kChunk) {
    const std::span chunk(numbers, std::min(kChunk, value.count() - first));
    readNumbers(value, first, chunk);
    writeNumbers(result, first, chunk);
  }
  return result;
}

Value dequantize(const Value& value) {
  if (!value.type().isQuantized()) return cast(value, DType::Float32);
  Value result = Value::allocate({DType::Float32, value.shape()});
  float* reals = elementsOf<float>(result);
  withIntegerType(value.dtype(), [&]<class T>(T) {
    // A product of at most 24 significant bits on each side rounds the same in float as in double.
    using Real = std::conditional_t<sizeof(T) <= 2, float, double>;
    const T* stored = elementsOf<T>(value);
    forEachChannelRun(value.type(), [&](int64_t first, int64_t count, Real scale, int64_t zero) {
      for (int64_t i = first; i < first + count; ++i) {
        reals[i] =
            static_cast<float>((static_cast<Real>(stored[i]) - static_cast<Real>(zero)) * scale);
      }
    });
  });
  return result;
}

Value quantize(const Value& reals, const TensorType& encoding) {
  const TensorType type = encoding.withShape(reals.shape());
  if (!type.isQuantized()) return cast(reals, type.dtype);
  Value result = Value::allocate(type);
  const float* source = reals.as<float>().data();
  const IntegerRange range = rangeOf(type.dtype);
  withIntegerType(type.dtype, [&]<class T>(T) {
    T* stored = elementsOf<T>(result);
    forEachChannelRun(type, [&](int64_t first, int64_t count, float scale, int64_t zero) {
      for (int64_t i = first; i < first + count; ++i) {
        stored[i] = static_cast<T>(quantizeNumber(source[i], scale, zero, range));
      }
    });
  });
  return result;
}

}  // namespace cs

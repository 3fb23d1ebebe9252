#include "core/inputs/input_fitting.h"

#include <random>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/compute/strided.h"
#include "core/data/number_text.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using Notices = std::vector<std::string>;

void note(Notices& notices, const Tensor& tensor, const std::string& step) {
  notices.push_back(fmt::format("input '{}': {}", printable(tensor.name), step));
}

[[noreturn]] void reject(const Tensor& tensor, const std::string& data) {
  fail("input '{}' takes {}, but the data is {}", printable(tensor.name),
       formatType(tensor.type.withShape(tensor.shapeWithUnknowns())), data);
}

bool holdsOnly(const Value& integers, IntegerRange range) {
  // A uint64 past int64's range comes out negative.
  if (integers.dtype() == DType::Uint64) range.lowest = 0;
  return std::ranges::all_of(integersOf(integers),
                             [&](int64_t x) { return x >= range.lowest && x <= range.highest; });
}

/// Whether a double holds the integer that was written, and the type does too.
bool isWholeIn(double number, DType dtype) {
  const IntegerRange range = dtype == DType::Bool ? IntegerRange{0, 1} : rangeOf(dtype);
  return std::abs(number) < 0x1p53 && static_cast<double>(saturate(number, range)) == number;
}

/// How many of the reals lie more than a step outside what their stored values stand for.
int64_t clippedCount(const Value& reals, const Value& stored) {
  const Value restored = dequantize(stored);
  const float step = std::ranges::max(stored.type().quantization->scales);
  const std::span<const float> before = reals.as<float>();
  const std::span<const float> after = restored.as<float>();
  int64_t count = 0;
  for (size_t i = 0; i < before.size(); ++i)
    count += !(std::abs(before[i] - after[i]) <= 1.5F * step);
  return count;
}

/// Nothing if the elements cannot become those of `type`.
Value convertElements(const Value& data, const TensorType& type, std::string& step) {
  if (data.dtype() == type.dtype) return data;
  const std::string change = fmt::format("{} to {}", nameOf(data.dtype()), nameOf(type.dtype));
  if (isFloat(data.dtype()) && type.isQuantized()) {
    const Value reals = cast(data, DType::Float32);
    const Value stored = encodedAs(reals, type);
    step = "quantized " + change;
    if (const int64_t clipped = clippedCount(reals, stored); clipped > 0)
      step += fmt::format(", which clipped {} of {} values", clipped, reals.count());
    return stored;
  }
  step = "converted " + change;
  if (isFloat(data.dtype()) && isFloat(type.dtype)) return cast(data, type.dtype);
  // Between uint8 and int8, equal numbers would mean different things.
  const bool isAmbiguous = type.isQuantized() && elementSize(data.dtype()) == 1 &&
                           data.dtype() != memoryType(type.dtype);
  if (isInteger(data.dtype()) && isInteger(type.dtype) && !isAmbiguous &&
      holdsOnly(data, rangeOf(type.dtype))) {
    return cast(data, type.dtype);
  }
  return {};
}

/// The tensor's shape with `count` elements. The last unknown dimension gives way, where the others
/// are only the batch.
std::optional<Shape> shapeHolding(int64_t count, const Tensor& tensor, bool isSequence) {
  Shape shape = tensor.type.shape;
  const Shape& declared = tensor.shapeWithUnknowns();
  int64_t freeAxis = -1;
  if (isSequence) {
    shape.insert(shape.begin(), 1);
    freeAxis = 0;
  } else if (elementCount(shape) != count) {
    for (int64_t axis = 0; axis < std::ssize(declared); ++axis) {
      if (declared[axis] >= 0) continue;
      if (freeAxis > 0) return std::nullopt;
      shape[freeAxis = axis] = 1;
    }
  }
  if (freeAxis >= 0 && elementCount(shape) > 0) shape[freeAxis] = count / elementCount(shape);
  return elementCount(shape) == count ? std::optional(shape) : std::nullopt;
}

Value arrayFromBytes(const Bytes& bytes, const Tensor& tensor, bool isSequence) {
  const DType dtype = tensor.type.dtype;
  if (dtype == DType::String) return Value::ofStrings({1}, std::array{bytes.text()});
  const int64_t size = elementSize(dtype);
  const std::optional<Shape> shape = shapeHolding(bytes.size() / size, tensor, isSequence);
  if (!shape || bytes.size() % size != 0) {
    reject(tensor, fmt::format("{} raw bytes, where {} are needed", bytes.size(),
                               tensor.type.count() * size));
  }
  return {{memoryType(dtype), *shape}, bytes};
}

Value arrayFromLines(std::string_view text, const Tensor& tensor, bool isSequence) {
  const std::vector<std::string_view> lines = linesOf(text);
  const std::optional<Shape> shape = shapeHolding(std::ssize(lines), tensor, isSequence);
  if (!shape) reject(tensor, plural(std::ssize(lines), "line") + " of text");
  return Value::ofStrings(*shape, lines);
}

bool isTransposed(const NumberTable& table, Shape shape) {
  std::erase(shape, 1);
  return table.rows != table.columns && shape == Shape{table.columns, table.rows};
}

Value arrayFromNumbers(std::string_view text, const Tensor& tensor, bool isSequence,
                       Notices& notices) {
  const NumberTable table = parseNumberTable(text);
  const int64_t count = std::ssize(table.numbers);
  const std::string found =
      table.columns > 0 && table.rows > 1
          ? fmt::format("{} rows of {}", table.rows, plural(table.columns, "number"))
          : plural(count, "number");
  const Shape rowsAndColumns{table.rows, table.columns};
  const bool keepsTable = !isSequence && table.columns > 0 && tensor.hasUnknownDimension() &&
                          fitsShape(rowsAndColumns, tensor.shapeWithUnknowns());
  const std::optional<Shape> shape =
      keepsTable ? rowsAndColumns : shapeHolding(count, tensor, isSequence);
  if (!shape || isTransposed(table, *shape)) reject(tensor, found);
  if (table.headerLines > 0)
    note(notices, tensor, "skipped " + plural(table.headerLines, "header line"));
  note(notices, tensor, fmt::format("read {} as {}", found, formatShape(*shape)));

  const Value numbers = Value::of(*shape, table.numbers);
  const TensorType& type = tensor.type;
  if (!isInteger(type.dtype) && type.dtype != DType::Bool) return cast(numbers, type.dtype);
  const auto misfit = std::ranges::find_if_not(
      table.numbers, [&](double number) { return isWholeIn(number, type.dtype); });
  if (!type.isQuantized()) {
    if (misfit != table.numbers.end())
      reject(tensor, fmt::format("{}, among them {}", found, *misfit));
    return cast(numbers, type.dtype);
  }
  // "3.0" is a real number, unless only as a stored one it is in range.
  Value reals = cast(numbers, DType::Float32);
  if (misfit != table.numbers.end() ||
      (table.hasFractions && clippedCount(reals, encodedAs(reals, type)) == 0))
    return reals;
  note(notices, tensor, "took the whole numbers as stored values, not as real ones");
  return cast(numbers, type.dtype);
}

}  // namespace

Value fitInput(const Value& data, const Tensor& tensor, Notices& notices) {
  const Shape& declared = tensor.shapeWithUnknowns();
  const bool hasShape = tensor.hasUnknownRank() || fitsShape(data.shape(), declared);
  const Shape shape = hasShape ? data.shape() : joinShapes({1}, data.shape());
  std::string conversion;
  const Value elements = hasShape || fitsShape(shape, declared)
                             ? convertElements(data, tensor.type, conversion)
                             : Value();
  if (!elements) reject(tensor, formatType(data.type()));
  if (!hasShape) note(notices, tensor, "added a batch axis");
  if (shape != tensor.type.shape) {
    note(notices, tensor,
         fmt::format("{} follows the data to {}", formatShape(declared), formatShape(shape)));
  }
  if (!conversion.empty()) note(notices, tensor, conversion);
  return {tensor.type.withShape(shape), elements.bytes()};
}

Value arrayFor(const Datum& datum, const Tensor& tensor, bool isSequence, Notices& notices) {
  const Bytes& bytes = datum.value.bytes();
  if (datum.form == Datum::Form::RawBytes) return arrayFromBytes(bytes, tensor, isSequence);
  if (datum.form != Datum::Form::Text) return datum.value;
  return tensor.type.dtype == DType::String
             ? arrayFromLines(bytes.text(), tensor, isSequence)
             : arrayFromNumbers(bytes.text(), tensor, isSequence, notices);
}

Value arrayFor(const Datum& datum, const Model& model, TensorRef tensor, const ImageOptions& image,
               Notices& notices) {
  const Tensor& target = model.graphs[tensor.graph].tensors[tensor.tensor];
  if (datum.form != Datum::Form::Image) return arrayFor(datum, target, false, notices);
  Notices steps;
  const Value pixels = imageFor(datum.value, target, imageRecipe(model, tensor, image), steps);
  if (!pixels) reject(target, "an image, " + formatType(datum.value.type()));
  for (const std::string& step : steps) note(notices, target, step);
  return pixels;
}

Value randomValue(const TensorType& type, uint64_t seed) {
  requireSaneType(type);
  std::mt19937_64 random(seed);
  if (isFloat(type.dtype)) {
    Value reals = Value::allocate({DType::Float32, type.shape});
    for (float& x : reals.writable<float>())
      x = std::ldexp(static_cast<float>(random() >> 40), -23) - 1;
    return cast(reals, type.dtype);
  }
  if (!isInteger(type.dtype) && type.dtype != DType::Bool) return Value::zeros(type);
  const bool usesWholeRange =
      isInteger(type.dtype) &&
      (type.isQuantized() ? elementSize(type.dtype) <= 2 : elementSize(type.dtype) == 1);
  const IntegerRange range = usesWholeRange ? rangeOf(type.dtype) : IntegerRange{0, 1};
  Value value = Value::allocate(type);
  const int size = elementSize(type.dtype);
  for (int64_t at = 0; at < value.bytes().size(); at += size) {
    const int64_t x =
        range.lowest + static_cast<int64_t>(random() % (range.highest - range.lowest + 1));
    std::memcpy(value.writableBytes() + at, &x, size);
  }
  return value;
}

Value constantValue(const TensorType& type, const std::string& text) {
  requireSaneType(type);
  if (type.dtype == DType::String)
    return Value::ofStrings(type.shape, std::vector<std::string_view>(type.count(), text));
  const std::optional<double> number = parseNumber(text);
  if (!number) fail("'{}' is not a number", printable(text));
  if (type.isQuantized()) {
    require(!std::isnan(*number), "{} cannot hold NaN", nameOf(type.dtype));
    return quantize(constantValue({DType::Float32, type.shape}, text), type);
  }
  const bool isWhole = isInteger(type.dtype) || type.dtype == DType::Bool;
  require(!isWhole || isWholeIn(*number, type.dtype), "{} cannot hold {}", nameOf(type.dtype),
          text);
  const Value element = cast(Value::of<double>({}, {*number}), type.dtype);
  Value value = Value::allocate(type);
  fillElements(value.writableBytes(), value.count(), element.bytes().data(),
               elementSize(type.dtype));
  return value;
}

}  // namespace cs

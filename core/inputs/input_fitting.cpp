#include "core/inputs/input_fitting.h"

#include <random>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/compute/strided.h"
#include "core/data/number_text.h"
#include "core/inputs/input_sounds.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using Notices = std::vector<std::string>;

bool holdsOnly(const Value& integers, IntegerRange range) {
  // A uint64 past int64's range comes out negative.
  if (integers.dtype() == DType::Uint64) range.lowest = 0;
  return std::ranges::all_of(integersOf(integers),
                             [&](int64_t x) { return x >= range.lowest && x <= range.highest; });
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
  if ((isFloat(data.dtype()) || isInteger(data.dtype())) && isFloat(type.dtype))
    return cast(data, type.dtype);
  // Between uint8 and int8, equal numbers would mean different things.
  const bool isAmbiguous = type.isQuantized() && elementSize(data.dtype()) == 1 &&
                           data.dtype() != memoryType(type.dtype);
  if (isInteger(data.dtype()) && isInteger(type.dtype) && !isAmbiguous &&
      holdsOnly(data, rangeOf(type.dtype))) {
    return cast(data, type.dtype);
  }
  return {};
}

Shape withoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// Whether the same elements in the same order fill both.
bool differsOnlyByOnesOrFlattening(const Shape& a, const Shape& b) {
  const Shape own = withoutOnes(a);
  const Shape other = withoutOnes(b);
  return own == other ||
         (elementCount(own) == elementCount(other) && std::min(own.size(), other.size()) == 1);
}

}  // namespace

void noteStep(Notices& notices, const Tensor& tensor, const std::string& step) {
  notices.push_back(fmt::format("input '{}': {}", printable(tensor.name), step));
}

void rejectData(const Tensor& tensor, const std::string& data) {
  fail("input '{}' takes {}, but the data is {}", printable(tensor.name),
       formatType(tensor.type.withShape(tensor.shapeWithUnknowns())), data);
}

bool isWholeIn(double number, DType dtype) {
  const IntegerRange range = dtype == DType::Bool ? IntegerRange{0, 1} : rangeOf(dtype);
  return std::abs(number) < 0x1p53 && static_cast<double>(saturate(number, range)) == number;
}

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

std::optional<Shape> fittedShape(const Shape& data, const Tensor& tensor) {
  const Shape& declared = tensor.shapeWithUnknowns();
  if (tensor.hasUnknownRank() || fitsShape(data, declared)) return data;
  if (Shape batched = joinShapes({1}, data); fitsShape(batched, declared)) return batched;
  const bool isKnownButForBatch =
      declared.empty() ||
      std::all_of(declared.begin() + 1, declared.end(), [](int64_t size) { return size >= 0; });
  if (isKnownButForBatch && isSaneShape(tensor.type.shape) &&
      differsOnlyByOnesOrFlattening(data, tensor.type.shape))
    return tensor.type.shape;
  return std::nullopt;
}

Value fitInput(const Value& data, const Tensor& tensor, Notices& notices) {
  const std::optional<Shape> shape = fittedShape(data.shape(), tensor);
  std::string conversion;
  const Value elements = shape ? convertElements(data, tensor.type, conversion) : Value();
  if (!elements) rejectData(tensor, formatType(data.type()));
  if (*shape == joinShapes({1}, data.shape())) {
    noteStep(notices, tensor, "added a batch axis");
  } else if (*shape != data.shape()) {
    noteStep(notices, tensor,
             fmt::format("reshaped {} to {}", formatShape(data.shape()), formatShape(*shape)));
  }
  if (*shape != tensor.type.shape) {
    noteStep(notices, tensor,
             fmt::format("{} follows the data to {}", formatShape(tensor.shapeWithUnknowns()),
                         formatShape(*shape)));
  }
  if (!conversion.empty()) noteStep(notices, tensor, conversion);
  return {tensor.type.withShape(*shape), elements.bytes()};
}

Value arrayFor(const Datum& datum, const Model& model, TensorRef tensor, const ImageOptions& image,
               Notices& notices, const SoundOptions& sound) {
  const Tensor& target = model.graphs[tensor.graph].tensors[tensor.tensor];
  Notices steps;
  Value array;
  if (datum.form == Datum::Form::Image) {
    array = imageFor(datum.value, target, imageRecipe(model, tensor, image), steps);
    if (!array) rejectData(target, "an image, " + formatType(datum.value.type()));
  } else if (datum.form == Datum::Form::Sound) {
    const Recording recording(datum, model, tensor, sound, steps);
    if (std::string cut = recording.describeCut(1); !cut.empty()) steps.push_back(std::move(cut));
    array = recording.window(0);
  } else {
    array = arrayFor(datum, target, false, notices);
  }
  for (const std::string& step : steps) noteStep(notices, target, step);
  return array;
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

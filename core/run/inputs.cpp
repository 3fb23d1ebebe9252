#include "core/run/inputs.h"

#include <filesystem>
#include <random>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/tensor_files.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

bool fitsShape(const Shape& shape, const Shape& declared) {
  return std::ranges::equal(
      shape, declared, [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; });
}

bool holdsOnly(const Value& integers, IntegerRange range) {
  return std::ranges::all_of(integersOf(integers),
                             [&](int64_t x) { return x >= range.lowest && x <= range.highest; });
}

/// Nothing if the elements cannot become those of `type`.
Value convertElements(const Value& data, const TensorType& type, std::string& action) {
  if (data.dtype() == memoryType(type.dtype) &&
      (data.dtype() == type.dtype || !isInteger(type.dtype)))
    return data;
  if (isFloat(data.dtype()) && type.isQuantized()) {
    action = "quantized";
    return quantize(cast(data, DType::Float32), type);
  }
  action = "converted";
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

/// Gives each input its data, from files read in order.
class Binder {
 public:
  Binder(const Graph& graph, const EntryPoint& entry)
      : graph_(graph), ports_(entry.inputs), data_(ports_.size()) {}

  void add(const std::string& argument) {
    std::error_code ignored;
    const size_t equals =
        std::filesystem::exists(argument, ignored) ? std::string::npos : argument.rfind('=');
    const std::string path = equals == std::string::npos ? argument : argument.substr(equals + 1);
    withContext(path, [&] {
      std::vector<NamedValue> arrays = readTensorFile(path);
      if (equals != std::string::npos) {
        require(arrays.size() == 1, "it holds {} arrays, but names one input", arrays.size());
        arrays[0].name = argument.substr(0, equals);
      }
      for (const auto& [name, value] : arrays) data_[slotFor(name, arrays.size())] = {path, value};
    });
  }

  /// Each with the file it came from.
  const std::vector<NamedValue>& data() const { return data_; }

 private:
  size_t slotFor(const std::string& name, size_t arraysInFile) const {
    const auto firstFree = [&](const auto& matches) {
      size_t slot = 0;
      while (slot < ports_.size() && (data_[slot].value || !matches(slot))) ++slot;
      return slot;
    };
    size_t slot = firstFree(
        [&](size_t i) { return name.empty() || name == graph_.tensors[ports_[i].tensor].name; });
    if (slot == ports_.size()) slot = firstFree([&](size_t i) { return name == ports_[i].alias; });
    if (slot == ports_.size())
      slot = firstFree([&](size_t i) { return name == fmt::format("arr_{}", i); });
    if (slot == ports_.size() && ports_.size() == 1 && arraysInFile == 1 && !data_[0].value)
      slot = 0;
    if (slot < ports_.size()) return slot;
    std::vector<std::string> names;
    for (const EntryPoint::Port& port : ports_) names.push_back(tensorLabel(graph_, port.tensor));
    fail("no input is left for {}; the model's inputs are {}",
         name.empty() ? "it" : "'" + printable(name) + "'", names.empty() ? "none" : join(names));
  }

  const Graph& graph_;
  const std::vector<EntryPoint::Port>& ports_;
  std::vector<NamedValue> data_;
};

int64_t sequenceLength(const std::vector<NamedValue>& data) {
  int64_t length = -1;
  for (const auto& [path, value] : data) {
    if (!value) continue;
    require(value.type().rank() > 0 && value.shape()[0] > 0,
            "{}: a sequence needs a first axis with entries", path);
    require(length < 0 || value.shape()[0] == length,
            "{}: it has {} entries, where another input has {}", path, value.shape()[0], length);
    length = value.shape()[0];
  }
  return std::max<int64_t>(length, 1);
}

}  // namespace

Value fitInput(const Value& data, const Tensor& tensor, std::vector<std::string>& notices) {
  const Shape& declared = tensor.shapeWithUnknowns();
  const std::string name = printable(tensor.name);
  const bool hasShape = fitsShape(data.shape(), declared);
  const Shape shape = hasShape ? data.shape() : joinShapes({1}, data.shape());
  std::string action;
  const Value elements =
      fitsShape(shape, declared) ? convertElements(data, tensor.type, action) : Value();
  require(static_cast<bool>(elements), "input '{}' takes {}, but the data is {}", name,
          formatType(tensor.type.withShape(declared)), formatType(data.type()));
  if (!hasShape) notices.push_back(fmt::format("input '{}': added a batch axis", name));
  if (!action.empty()) {
    notices.push_back(fmt::format("input '{}': {} {} to {}", name, action, nameOf(data.dtype()),
                                  nameOf(tensor.type.dtype)));
  }
  return {tensor.type.withShape(shape), elements.bytes()};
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
  Ints integers(type.count());
  for (int64_t& x : integers)
    x = range.lowest + static_cast<int64_t>(random() % (range.highest - range.lowest + 1));
  return fromIntegers(type, integers);
}

Inputs loadInputs(const Model& model, const EntryPoint& entry,
                  const std::vector<std::string>& arguments, bool isSequence) {
  const Graph& graph = model.graphs[entry.graph];
  Binder binder(graph, entry);
  for (const std::string& argument : arguments) binder.add(argument);

  Inputs inputs;
  inputs.runs.resize(isSequence ? sequenceLength(binder.data()) : 1);
  for (size_t i = 0; i < entry.inputs.size(); ++i) {
    const TensorId id = entry.inputs[i].tensor;
    const Tensor& tensor = graph.tensors[id];
    const NamedValue& given = binder.data()[i];
    const std::string label = fmt::format("input '{}'", tensorLabel(graph, id));
    require(given.value || tensor.data || arguments.empty(), "{} has no data; it takes {}", label,
            formatType(tensor.type));
    for (int64_t run = 0; run < std::ssize(inputs.runs); ++run) {
      std::vector<std::string> notices;
      inputs.runs[run].push_back(withContext(given.value ? given.name : label, [&] {
        if (given.value)
          return fitInput(isSequence ? given.value.entry(run) : given.value, tensor, notices);
        return tensor.data ? decodeConstant(graph, id) : randomValue(tensor.type, i);
      }));
      if (run == 0) inputs.notices.insert(inputs.notices.end(), notices.begin(), notices.end());
    }
  }
  return inputs;
}

}  // namespace cs

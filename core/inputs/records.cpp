#include "core/inputs/records.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/inputs/input_fitting.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

class RecordsInMemory final : public Records {
 public:
  RecordsInMemory(std::vector<InputRecord> records, bool isSequence)
      : records_(std::move(records)), isSequence_(isSequence) {}

  int64_t size() const override { return std::ssize(records_); }
  bool isCollection() const override { return isSequence_ || size() > 1; }
  bool isSequence() const override { return isSequence_; }
  Provenance provenance() const override { return Provenance::Data; }

 private:
  InputRecord load(int64_t index) const override {
    InputRecord record = records_[index];
    if (record.name.empty() && isCollection()) record.name = fmt::format("record {}", index);
    return record;
  }

  std::vector<InputRecord> records_;
  bool isSequence_;
};

}  // namespace

void InputRecord::add(const Value& array, const Tensor& input) {
  const Value fitted = fitInput(array, input, notices);
  addFitted(fitted);
  if (isFloat(array.dtype()) && fitted.type().isQuantized())
    given.back() = cast(array, DType::Float32).reshaped(fitted.shape());
}

void InputRecord::addFitted(const Value& value) {
  values.push_back(value);
  given.push_back(value);
}

InputRecord Records::read(int64_t index) const {
  require(index >= 0 && index < size(), "there is no record {}; the inputs have {}, counted from 0",
          index, plural(size(), "record"));
  InputRecord record = load(index);
  record.index = index;
  return record;
}

InputRecord fitRecord(const Model& model, const EntryPoint& entry,
                      const std::vector<Value>& arrays) {
  require(arrays.size() == entry.inputs.size(), "the model takes {}, not {}",
          plural(std::ssize(entry.inputs), "input"), arrays.size());
  const Graph& graph = model.graphs[entry.graph];
  InputRecord record;
  for (size_t i = 0; i < arrays.size(); ++i)
    record.add(arrays[i], graph.tensors[entry.inputs[i].tensor]);
  return record;
}

RecordsPtr recordsInMemory(std::vector<InputRecord> records, bool isSequence) {
  require(!records.empty(), "there are no records");
  return std::make_shared<RecordsInMemory>(std::move(records), isSequence);
}

RecordsPtr singleRecord(std::vector<Value> values, std::vector<Value> given) {
  return recordsInMemory({InputRecord{.values = std::move(values), .given = std::move(given)}});
}

}  // namespace cs

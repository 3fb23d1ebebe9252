#include "core/inputs/records.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/inputs/input_fitting.h"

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

InputRecord Records::read(int64_t index) const {
  require(index >= 0 && index < size(), "there is no record {}; the inputs have {}, counted from 0",
          index, plural(size(), "record"));
  return load(index);
}

InputRecord fitRecord(const Model& model, const EntryPoint& entry,
                      const std::vector<Value>& arrays) {
  require(arrays.size() == entry.inputs.size(), "the model takes {}, not {}",
          plural(std::ssize(entry.inputs), "input"), arrays.size());
  const Graph& graph = model.graphs[entry.graph];
  InputRecord record;
  for (size_t i = 0; i < arrays.size(); ++i) {
    record.values.push_back(
        fitInput(arrays[i], graph.tensors[entry.inputs[i].tensor], record.notices));
  }
  return record;
}

RecordsPtr recordsInMemory(std::vector<InputRecord> records, bool isSequence) {
  require(!records.empty(), "there are no records");
  return std::make_shared<RecordsInMemory>(std::move(records), isSequence);
}

RecordsPtr singleRecord(std::vector<Value> values) {
  return recordsInMemory({InputRecord{.values = std::move(values)}});
}

}  // namespace cs

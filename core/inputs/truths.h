#pragma once

#include "core/base/function_ref.h"
#include "core/data/stored_array.h"
#include "core/inputs/input_request.h"

// The right answers of a data set, and the names of its classes.

namespace cs {

/// A label for each record: numbers, or a class's name as a string.
class Truths {
 public:
  Truths() = default;
  /// Throws unless it has an entry for each record, or is the label of the only one.
  Truths(const StoredArray& array, int64_t records);
  /// A record whose word is empty has no label.
  explicit Truths(const std::vector<std::string>& words);
  explicit Truths(std::vector<Value> labels);

  explicit operator bool() const { return labelOf_ != nullptr; }
  /// May be empty.
  Value of(int64_t record) const { return labelOf_ ? labelOf_(record) : Value(); }
  /// The labels that are strings, each once and sorted.
  const std::vector<std::string>& words() const { return words_; }

 private:
  std::function<Value(int64_t)> labelOf_;
  std::vector<std::string> words_;
};

/// A line of text, or a string of an array, for each class. Lines may begin with their index.
std::vector<std::string> readClassNames(const InputSource& source);

/// People call two things a labels file, and it holds one of them.
struct LabelFile {
  Truths truths{};
  std::vector<std::string> classNames{};
};

/// `classCounts` are the sizes of the outputs' last axes.
LabelFile readLabelFile(const InputSource& source, int64_t records,
                        FunctionRef<std::string(int64_t)> nameOf, const Ints& classCounts);

/// Whether an array or a column of this name holds labels: "y_test", "target".
bool soundsLikeLabels(std::string_view name);

/// Of an archive with more arrays than the model has inputs, leaves those for the inputs, and
/// returns the labels if it has any. Test data goes before training data.
std::optional<StoredArray> takeLabels(std::vector<StoredArray>& arrays, size_t inputs,
                                      FunctionRef<bool(const std::string&)> namesInput,
                                      std::vector<std::string>& notices);

}  // namespace cs

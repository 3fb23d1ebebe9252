#pragma once

#include "core/inputs/entry_point.h"
#include "core/inputs/input_request.h"
#include "core/ir/value.h"

// What a model runs on, be it files or arrays in memory.

namespace cs {

/// The inputs of one run.
struct InputRecord {
  /// Where it lies in a data set: "cats/1.png", "record 3". Empty outside one.
  std::string name{};
  /// In the graph's order.
  std::vector<Value> values{};
  /// What was done to make them fit, and what was left out.
  std::vector<std::string> notices{};

  /// For each value, where it came from, and whether as an image. Arrays in memory have none.
  struct Origin {
    InputSource source;
    bool isImage = false;
    bool isSound = false;
  };
  std::vector<Origin> origins{};
  /// As `values`, but real numbers that an input's type had to round or clip are as they were
  /// given. May be empty if none was.
  std::vector<Value> given{};
  /// The right answer: numbers, or a class's name as a string. Empty if it is not known.
  Value label{};
  /// Counted from 0.
  int64_t index = 0;

  /// Fits an array to the next input.
  void add(const Value& array, const Tensor& input);
  void addFitted(const Value& value);
};

struct Prompt;

struct ClassNames {
  /// By index, if the user has given them.
  std::vector<std::string> given{};
  /// The labels that are names, each once and sorted.
  std::vector<std::string> inLabels{};
  /// Whether those are only the names of folders, which need not be classes.
  bool areFolders = false;
};

/// Records that are fitted to one entry point. They are immutable, and any thread may read them.
class Records {
 public:
  enum class Provenance : uint8_t {
    /// The user named no input, so the values are random.
    Default,
    /// The user asked for random values.
    Random,
    Data,
  };

  virtual ~Records() = default;

  /// At least 1.
  virtual int64_t size() const = 0;
  /// Whether they come as a set, such as a folder or a sequence, even if it has one record.
  virtual bool isCollection() const = 0;
  /// Whether the model keeps its state from each record to the next.
  virtual bool isSequence() const = 0;
  virtual Provenance provenance() const = 0;
  virtual ClassNames classNames() const { return {}; }
  /// Nothing if the data cannot be prepared with others.
  virtual std::optional<ImageOptions> imageOptions() const { return std::nullopt; }
  virtual std::shared_ptr<const Records> preparedWith(const ImageOptions& /*options*/) const {
    return nullptr;
  }
  /// Null unless they stand for a language model's generation.
  virtual const Prompt* prompt() const { return nullptr; }
  bool isRandom() const { return provenance() != Provenance::Data; }

  /// The same every time. Throws if there is no such record, if it does not fit, or if its file
  /// has changed.
  InputRecord read(int64_t index) const;

 private:
  /// The index is in range.
  virtual InputRecord load(int64_t index) const = 0;
};

using RecordsPtr = std::shared_ptr<const Records>;

/// One array for each input, in the graph's order, fitted as the arrays of a file are.
InputRecord fitRecord(const Model& model, const EntryPoint& entry,
                      const std::vector<Value>& arrays);

/// At least one record, each of which fits already. Of several, nameless ones are numbered.
RecordsPtr recordsInMemory(std::vector<InputRecord> records, bool isSequence = false);
/// One record, whose values fit already.
RecordsPtr singleRecord(std::vector<Value> values, std::vector<Value> given = {});

}  // namespace cs

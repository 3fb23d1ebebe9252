#pragma once

#include "core/data/npy.h"
#include "core/inputs/entry_point.h"
#include "core/inputs/input_fitting.h"

namespace cs {

/// The inputs of one run.
struct InputRecord {
  /// Where it lies in a data set: "cats/1.png", "record 3". Empty outside one.
  std::string name;
  /// In the graph's order.
  std::vector<Value> values;
  /// What was done to make them fit, and what was left out.
  std::vector<std::string> notices;

  /// For each value, where it came from, and whether as an image.
  struct Origin {
    InputSource source;
    bool isImage = false;
  };
  std::vector<Origin> origins;
};

/// The records that a request gives an entry point. It is immutable, copies share the files, and
/// any thread may read. Errors name the data's file, not the model's.
class InputSet {
 public:
  /// Opens the files and folders. Whether a record fits shows when it is read.
  InputSet(ModelPtr model, EntryPoint entry, InputRequest request);

  const InputRequest& request() const { return request_; }
  /// At least 1. A source with one record gives it to every record of the others.
  int64_t size() const { return size_; }
  /// Whether there is a folder, an HDF5 file or a sequence, even with one record.
  bool isCollection() const { return isCollection_; }

  InputRecord read(int64_t index) const;

 private:
  struct Source {
    InputSource spelled;
    /// Null for random values and constants.
    DataSetPtr data;
  };
  /// What one input gets.
  struct Binding {
    const Source* source = nullptr;
    Datum datum{};
    std::string context{};
  };

  std::vector<Binding> bind(int64_t index) const;
  void splitSequence();
  Value valueOf(size_t input, const Binding& binding, std::vector<std::string>& notices) const;

  ModelPtr model_;
  EntryPoint entry_;
  InputRequest request_;
  std::vector<Source> sources_;
  int64_t size_ = 1;
  bool isCollection_ = false;
  /// For a sequence in single files, each input's entries, stacked.
  std::vector<Value> sequences_;
  std::vector<std::string> notices_;
};

/// Whether the request's first record can be read.
bool fits(const ModelPtr& model, const EntryPoint& entry, const InputRequest& request);

/// The sources of a request that gives each input its own.
std::vector<std::string> namedSources(const Graph& graph, const EntryPoint& entry,
                                      std::vector<InputSource> sources);
/// The reverse, for a request that cannot be read: without opening a file, sources that name no
/// input are taken in order.
std::vector<InputSource> sourcesByInput(const Graph& graph, const EntryPoint& entry,
                                        const InputRequest& request);

}  // namespace cs

#pragma once

#include "core/data/npy.h"
#include "core/inputs/input_fitting.h"
#include "core/inputs/records.h"

namespace cs {

/// The records that a request gives an entry point. A single file is read at once, and so gives
/// the same data ever after. A folder or an HDF5 file is read record by record, and refuses once it
/// has changed. Errors name the data's file, not the model's.
class InputSet final : public Records {
 public:
  /// Opens the files and folders. Whether a record fits shows when it is read.
  InputSet(ModelPtr model, EntryPoint entry, InputRequest request);

  const InputRequest& request() const { return request_; }
  /// A source with one record gives it to every record of the others.
  int64_t size() const override { return size_; }
  bool isCollection() const override { return isCollection_; }
  bool isSequence() const override { return request_.isSequence; }
  Provenance provenance() const override;

 private:
  struct Source {
    InputSource given;
    /// Null for random values and constants.
    DataSetPtr data;
  };
  /// What one input gets.
  struct Binding {
    const Source* source = nullptr;
    Datum datum{};
    std::string context{};
  };

  InputRecord load(int64_t index) const override;
  std::vector<Binding> bind(int64_t index) const;
  void splitSequence();
  void addInput(const Binding& binding, InputRecord& record) const;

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

/// An InputSet.
RecordsPtr openRecords(ModelPtr model, EntryPoint entry, InputRequest request = {});

/// Whether the request's first record can be read.
bool fits(const ModelPtr& model, const EntryPoint& entry, const InputRequest& request);

/// The sources of a request that gives each input its own.
std::vector<InputSource> namedSources(const Graph& graph, const EntryPoint& entry,
                                      std::vector<InputSource> sources);
/// The reverse, for a request that cannot be read: without opening a file, sources that name no
/// input are taken in order.
std::vector<InputSource> sourcesByInput(const Graph& graph, const EntryPoint& entry,
                                        const InputRequest& request);

}  // namespace cs

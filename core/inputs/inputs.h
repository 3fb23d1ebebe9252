#pragma once

#include "core/data/npy.h"
#include "core/inputs/input_fitting.h"
#include "core/inputs/records.h"

namespace cs {

/// The records that a request's data give an entry point, whatever its front end. A single file is
/// read at once, and so gives the same data ever after. A folder, ONE's HDF5 or a large stack is
/// read record by record, and refuses once it has changed. Errors name the data's file, not the
/// model's.
class InputSet final : public Records {
 public:
  /// Opens the files and folders. Whether a record fits shows when it is read.
  InputSet(ModelPtr model, EntryPoint entry, InputRequest request);

  /// A source with one record gives it to every record of the others.
  int64_t size() const override { return size_; }
  bool isCollection() const override { return isCollection_; }
  /// The windows of one recording are a sequence too.
  bool isSequence() const override { return request_.isSequence || isRecording_; }
  Provenance provenance() const override;
  ClassNames classNames() const override { return classes_; }
  std::optional<ImageOptions> imageOptions() const override { return request_.image; }
  RecordsPtr preparedWith(const ImageOptions& options) const override;

  /// Adds what the request's labels and classes say, for these outputs of the records' model.
  void readLabels(const Graph& graph);

 private:
  /// A datum, or the array that would give it.
  struct Item {
    Datum datum{};
    std::optional<StoredArray> stored{};
  };
  struct Source {
    InputSource given;
    /// Null unless it has a place for each record.
    DataSetPtr collection{};
    /// Of a single file.
    std::vector<Item> items{};
  };
  /// What one input gets.
  struct Binding {
    /// An index into `sources_`.
    std::optional<size_t> source{};
    Item item{};
    std::string context{};
    /// If set, it gives each record's array.
    std::function<Value(int64_t)> entry{};
  };

  InputRecord load(int64_t index) const override;
  void open(Source& source, std::optional<StoredArray>& labels);
  /// Without the labels, if they are among them.
  std::vector<Item> itemsOf(std::vector<StoredArray> arrays, std::optional<StoredArray>& labels,
                            std::vector<std::string>& notices) const;
  std::vector<Binding> bind(int64_t index, InputRecord& record) const;
  /// Makes records of the entries of a stack, the rows of a table or the windows of a sound.
  void split(Binding& binding, TensorId input);
  void takeEntries(Binding& binding, int64_t count, std::function<Value(int64_t)> entry);
  void addInput(const Binding& binding, bool hasImages, InputRecord& record) const;
  /// The first source with a place for each record; may be null.
  const DataSet* namingSource() const;

  ModelPtr model_;
  EntryPoint entry_;
  InputRequest request_;
  std::vector<Source> sources_;
  int64_t size_ = 1;
  bool isCollection_ = false;
  bool isRecording_ = false;
  /// If every source is a single file, they are the same for all records.
  std::optional<std::vector<Binding>> bindings_;
  std::function<std::string(int64_t)> nameOf_;
  Truths truths_;
  ClassNames classes_;
  std::vector<std::string> notices_;
};

/// The sources of a request that gives each input its own.
std::vector<InputSource> namedSources(const Graph& graph, const EntryPoint& entry,
                                      std::vector<InputSource> sources);
/// The reverse, for a request that cannot be read: without opening a file, sources that name no
/// input are taken in order.
std::vector<InputSource> sourcesByInput(const Graph& graph, const EntryPoint& entry,
                                        const InputRequest& request);

}  // namespace cs

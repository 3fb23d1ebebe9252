#pragma once

#include <memory>

#include "core/data/stored_array.h"

// Files and folders of tensor data, as they are stored. Fitting them to a model is core/inputs'
// job.

namespace cs {

struct Datum {
  enum class Form : uint8_t {
    /// With its own type and shape.
    Array,
    /// `value` is a uint8 vector, whose meaning only the receiving tensor can give.
    RawBytes,
    Text,
    /// `value` is as an ImageReader gives it.
    Image,
    /// `value` holds the samples of a Sound.
    Sound,
  };
  /// Empty where the file holds one nameless thing.
  std::string name;
  Form form = Form::Array;
  Value value;
  int64_t sampleRate = 0;
};

/// Records that are read on demand, by any thread. Errors leave it to the caller to name the file.
class DataSet {
 public:
  virtual ~DataSet() = default;

  /// At least 1.
  virtual int64_t size() const { return 1; }
  /// Whether the format is one of many records, even if this one holds a single one.
  virtual bool isCollection() const { return false; }
  /// Where a collection's record lies: "cats/1.png", "record 3".
  virtual std::string nameOf(int64_t /*record*/) const { return {}; }
  /// The class that its folder or its line names; may be empty.
  virtual std::string labelOf(int64_t /*record*/) const { return {}; }
  virtual std::vector<Datum> read(int64_t record) const = 0;
  /// Of a file of arrays: what `read` gives, without reading it.
  virtual std::vector<StoredArray> arrays() const { return {}; }
  virtual std::vector<std::string> notices() const { return {}; }
};

using DataSetPtr = std::shared_ptr<const DataSet>;

enum class DataFormat : uint8_t { Npy, Npz, Hdf5, Image, Sound, Text, Raw };

/// What the file's name promises. Raw for an extension that means nothing else.
DataFormat formatByName(const std::string& path);

/// A folder, or a file in the format that its content shows, or else its name.
DataSetPtr openDataSet(const std::string& path);

DataSetPtr dataSetOf(std::vector<StoredArray> arrays);

Datum bytesDatum(std::string name, Datum::Form form, const Bytes& bytes);

}  // namespace cs

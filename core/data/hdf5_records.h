#pragma once

#include "core/data/data_set.h"
#include "core/data/npy.h"

namespace cs {

/// ONE's layout: /value/RECORD/INPUT, both numbered from 0, as raw bytes if /value has the
/// attribute "rawData". Each record's data are named arr_0, arr_1 and so on. A file without the
/// group /value is a set of named arrays, as an .npz is.
DataSetPtr openHdf5(const std::string& path);

/// Writes that layout, with each array's name as its attribute "name". It copies each record as it
/// comes, and holds the file in memory once. Errors name the file.
class Hdf5Writer {
 public:
  explicit Hdf5Writer(std::string path);
  ~Hdf5Writer();

  void add(const std::vector<NamedValue>& record);
  /// Replaces the file atomically.
  void save() &&;

 private:
  class Image;

  std::string path_;
  std::unique_ptr<Image> image_;
};

void writeHdf5Records(const std::string& path, const std::vector<std::vector<NamedValue>>& records);

}  // namespace cs

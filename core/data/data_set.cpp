#include "core/data/data_set.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/folder.h"
#include "core/data/hdf5_records.h"
#include "core/data/image.h"
#include "core/data/npy.h"

namespace cs {
namespace {

using Marker = std::pair<std::string_view, DataFormat>;

constexpr Marker kExtensions[] = {{".npy", DataFormat::Npy},    {".npz", DataFormat::Npz},
                                  {".h5", DataFormat::Hdf5},    {".hdf5", DataFormat::Hdf5},
                                  {".png", DataFormat::Image},  {".jpg", DataFormat::Image},
                                  {".jpeg", DataFormat::Image}, {".txt", DataFormat::Text},
                                  {".csv", DataFormat::Text},   {".tsv", DataFormat::Text}};

constexpr Marker kSignatures[] = {{"\x93NUMPY", DataFormat::Npy},
                                  {"PK\3\4", DataFormat::Npz},
                                  {"\x89HDF\r\n", DataFormat::Hdf5},
                                  {"\x89PNG\r\n", DataFormat::Image},
                                  {"\xFF\xD8\xFF", DataFormat::Image}};

DataFormat formatOf(const ByteSource& source) {
  const std::string extension = extensionOf(source.path());
  require(extension != ".pkl" && extension != ".pickle",
          "it holds pickled Python objects, which are never loaded");
  // Raw data can start with a short signature by chance.
  const size_t shortestSignature = extension == ".bin" || extension == ".raw" ? 6 : 0;
  const Bytes head = source.head(8);
  for (const auto& [signature, format] : kSignatures) {
    if (signature.size() >= shortestSignature && head.text().starts_with(signature)) return format;
  }
  return formatByName(source.path());
}

class SingleRecord : public DataSet {
 public:
  explicit SingleRecord(std::vector<Datum> data) : data_(std::move(data)) {}
  std::vector<Datum> read(int64_t /*record*/) const override { return data_; }

 private:
  std::vector<Datum> data_;
};

std::vector<Datum> arraysIn(const ByteSource& archive) {
  std::vector<Datum> data;
  for (const auto& [name, value] : readNpz(archive))
    data.push_back({name, Datum::Form::Array, value});
  // An empty archive is what a model without inputs takes.
  require(!data.empty() || ZipReader(archive).names().empty(), "the archive holds no .npy arrays");
  return data;
}

void requireVectorSize(int64_t size) {
  require(size <= INT32_MAX, "text, images and raw data are limited to 2 GiB");
}

DataSetPtr single(Datum datum) {
  return std::make_shared<SingleRecord>(std::vector{std::move(datum)});
}

}  // namespace

DataFormat formatByName(const std::string& path) {
  const auto* found = std::ranges::find(kExtensions, extensionOf(path), &Marker::first);
  return found == std::end(kExtensions) ? DataFormat::Raw : found->second;
}

DataSetPtr openDataSet(const std::string& path) try {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return openFolder(path);
  const ByteSource source = ByteSource::open(path);
  const DataFormat format = formatOf(source);
  if (format == DataFormat::Image || format == DataFormat::Text || format == DataFormat::Raw)
    requireVectorSize(source.size());
  switch (format) {
    case DataFormat::Npy: return single({"", Datum::Form::Array, parseNpy(source.readAll())});
    case DataFormat::Npz: return std::make_shared<SingleRecord>(arraysIn(source));
    case DataFormat::Hdf5: return openHdf5Records(path);
    case DataFormat::Image: return single({"", Datum::Form::Image, decodeImage(source.readAll())});
    case DataFormat::Text: return single(bytesDatum("", Datum::Form::Text, source.readAll()));
    case DataFormat::Raw: break;
  }
  return single(bytesDatum("", Datum::Form::RawBytes, source.readAll()));
} catch (const std::bad_alloc& error) {
  // As an Error, it gets this file's name and not the model's.
  throw Error(messageOf(error));
}

Datum bytesDatum(std::string name, Datum::Form form, const Bytes& bytes) {
  requireVectorSize(bytes.size());
  return {std::move(name), form, {{DType::Uint8, {bytes.size()}}, bytes}};
}

}  // namespace cs

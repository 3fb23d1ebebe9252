#include "core/data/data_set.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/folder.h"
#include "core/data/hdf5_records.h"
#include "core/data/image.h"
#include "core/data/npy.h"
#include "core/data/sound.h"

namespace cs {
namespace {

using namespace std::string_view_literals;
using enum DataFormat;
using Marker = std::pair<std::string_view, DataFormat>;

constexpr Marker kExtensions[] = {
    {".npy", Npy},   {".npz", Npz},    {".h5", Hdf5},    {".hdf5", Hdf5}, {".png", Image},
    {".jpg", Image}, {".jpeg", Image}, {".bmp", Image},  {".pbm", Image}, {".pgm", Image},
    {".ppm", Image}, {".pnm", Image},  {".webp", Image}, {".tif", Image}, {".tiff", Image},
    {".gif", Image}, {".wav", Sound},  {".flac", Sound}, {".ogg", Sound}, {".mp3", Sound},
    {".txt", Text},  {".csv", Text},   {".tsv", Text},   {".list", Text}};

/// A question mark stands for any byte.
constexpr Marker kSignatures[] = {
    {"\x93NUMPY", Npy},     {"PK\3\4", Npz},         {"\x89HDF\r\n", Hdf5},
    {"\x89PNG\r\n", Image}, {"\xFF\xD8\xFF", Image}, {"BM????\0\0\0\0"sv, Image},
    {"P5\n", Image},        {"P6\n", Image},         {"RIFF????WEBP", Image},
    {"II*\0"sv, Image},     {"MM\0*"sv, Image},      {"GIF87a", Image},
    {"GIF89a", Image},      {"RIFF????WAVE", Sound}, {"fLaC", Sound},
    {"OggS", Sound}};

bool startsWith(std::string_view head, std::string_view signature) {
  return std::ranges::equal(head.substr(0, signature.size()), signature,
                            [](char own, char wanted) { return wanted == '?' || own == wanted; });
}

DataFormat formatOf(const ByteSource& source) {
  const std::string extension = extensionOf(source.path());
  require(extension != ".pkl" && extension != ".pickle",
          "it holds pickled Python objects, which are never loaded");
  // Raw data can start with a short signature by chance.
  const size_t shortestSignature = extension == ".bin" || extension == ".raw" ? 6 : 0;
  const Bytes head = source.head(12);
  for (const auto& [signature, format] : kSignatures) {
    if (signature.size() >= shortestSignature && startsWith(head.text(), signature)) return format;
  }
  return formatByName(source.path());
}

class SingleDatum : public DataSet {
 public:
  explicit SingleDatum(Datum datum) : datum_(std::move(datum)) {}
  std::vector<Datum> read(int64_t /*record*/) const override { return {datum_}; }

 private:
  Datum datum_;
};

class Arrays : public DataSet {
 public:
  explicit Arrays(std::vector<StoredArray> arrays) : arrays_(std::move(arrays)) {}
  std::vector<StoredArray> arrays() const override { return arrays_; }
  std::vector<Datum> read(int64_t /*record*/) const override {
    std::vector<Datum> data;
    for (const StoredArray& array : arrays_)
      data.push_back({array.name, Datum::Form::Array, array.whole()});
    return data;
  }

 private:
  std::vector<StoredArray> arrays_;
};

DataSetPtr openArchive(const ByteSource& archive) {
  std::vector<StoredArray> arrays = openNpz(archive);
  // An empty archive is what a model without inputs takes.
  require(!arrays.empty() || ZipReader(archive).names().empty(),
          "the archive holds no .npy arrays");
  return dataSetOf(std::move(arrays));
}

void requireVectorSize(int64_t size) {
  require(size <= INT32_MAX, "text, images and raw data are limited to 2 GiB");
}

DataSetPtr single(Datum datum) { return std::make_shared<SingleDatum>(std::move(datum)); }

DataSetPtr openSound(const ByteSource& source) {
  const auto [samples, rate] = decodeSound(source.readAll());
  return single({"", Datum::Form::Sound, samples, rate});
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
    case DataFormat::Npy: return dataSetOf({openNpy(source)});
    case DataFormat::Npz: return openArchive(source);
    case DataFormat::Hdf5: return openHdf5(path);
    case DataFormat::Sound: return openSound(source);
    case DataFormat::Image: return single({"", Datum::Form::Image, decodeImage(source.readAll())});
    case DataFormat::Text: return single(bytesDatum("", Datum::Form::Text, source.readAll()));
    case DataFormat::Raw: break;
  }
  return single(bytesDatum("", Datum::Form::RawBytes, source.readAll()));
} catch (const std::bad_alloc& error) {
  // As an Error, it gets this file's name and not the model's.
  throw Error(messageOf(error));
}

DataSetPtr dataSetOf(std::vector<StoredArray> arrays) {
  return std::make_shared<Arrays>(std::move(arrays));
}

Datum bytesDatum(std::string name, Datum::Form form, const Bytes& bytes) {
  requireVectorSize(bytes.size());
  return {std::move(name), form, {{DType::Uint8, {bytes.size()}}, bytes}};
}

}  // namespace cs

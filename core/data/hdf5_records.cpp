#include "core/data/hdf5_records.h"

#include <hdf5.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/base/error.h"

namespace cs {
namespace {

/// The library need not be built for threads, and prints its errors unless each thread forbids it.
std::unique_lock<std::mutex> lockLibrary() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // Opening a file never runs code, which a filter plugin would be.
  H5PLset_loading_state(0);
  return lock;
}

class Handle {
 public:
  Handle(hid_t id, std::string_view failure) : id_(id) { require(id >= 0, "{}", failure); }
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

constexpr std::string_view kDamaged = "the HDF5 file is truncated or damaged";

Handle openObject(hid_t file, const std::string& path) {
  return {
      H5Oopen(file, path.c_str(), H5P_DEFAULT),
      fmt::format("there is no {}; ONE's layout is /value/RECORD/INPUT, numbered from 0", path)};
}

int64_t childCount(hid_t file, const std::string& path) {
  H5G_info_t info{};
  require(H5Gget_info(openObject(file, path), &info) >= 0, "{} is not a group", path);
  return static_cast<int64_t>(info.nlinks);
}

DType elementType(hid_t type) {
  const H5T_class_t family = H5Tget_class(type);
  const size_t size = H5Tget_size(type);
  // This is how h5py writes bool.
  if (family == H5T_ENUM && size == 1 && H5Tget_nmembers(type) == 2) return DType::Bool;
  const DTypeKind integer =
      H5Tget_sign(type) == H5T_SGN_2 ? DTypeKind::Signed : DTypeKind::Unsigned;
  if (family == H5T_FLOAT) return size <= 4 ? DType::Float32 : DType::Float64;
  using enum DType;
  for (const DType dtype : {Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64}) {
    if (family == H5T_INTEGER && kindOf(dtype) == integer &&
        std::cmp_equal(elementSize(dtype), size))
      return dtype;
  }
  fail("its elements are not numbers");
}

/// HDF5 makes up the elements that were never written, however many the shape claims.
void requireStored(hid_t array, const TensorType& type) {
  constexpr int64_t kBestCompression = 4096;
  constexpr int64_t kSmall = 64 << 20;
  const int64_t claimed = type.count() * elementSize(type.dtype);
  const hsize_t stored = H5Dget_storage_size(array);
  require(std::cmp_less_equal((claimed - kSmall) / kBestCompression, stored),
          "it claims to be {}, but only {} bytes of it were written", formatType(type), stored);
}

Value readArray(hid_t array) {
  const Handle stored(H5Dget_type(array), "it is not an array");
  const Handle space(H5Dget_space(array), kDamaged);
  require(H5Sget_simple_extent_type(space) != H5S_NULL, "it holds no data");
  std::vector<hsize_t> sizes(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  const TensorType type{elementType(stored), Shape(sizes.begin(), sizes.end())};
  requireSaneType(type);
  requireStored(array, type);
  Value value = Value::allocate(type);
  const hid_t wanted = value.dtype() == DType::Float32   ? H5T_NATIVE_FLOAT
                       : value.dtype() == DType::Float64 ? H5T_NATIVE_DOUBLE
                                                         : stored;
  const Handle native(H5Tget_native_type(wanted, H5T_DIR_ASCEND), kDamaged);
  require(H5Dread(array, native, H5S_ALL, H5S_ALL, H5P_DEFAULT, value.writableBytes()) >= 0,
          "it is damaged, or compressed with something other than gzip or szip");
  return value;
}

/// The file is open only during a read, so that its owner can write it again in between.
class Hdf5Records : public DataSet {
 public:
  explicit Hdf5Records(std::string path) : path_(std::move(path)) {
    const auto lock = lockLibrary();
    size_ = childCount(open(), "/value");
    require(size_ > 0, "/value holds no records");
  }

  int64_t size() const override { return size_; }
  bool isCollection() const override { return true; }
  std::string nameOf(int64_t record) const override { return fmt::format("record {}", record); }

  std::vector<Datum> read(int64_t record) const override {
    const auto lock = lockLibrary();
    const Handle file = open();
    const bool isRaw = H5Aexists(openObject(file, "/value"), "rawData") > 0;
    const std::string group = fmt::format("/value/{}", record);
    std::vector<Datum> data;
    for (int64_t i = 0, count = childCount(file, group); i < count; ++i) {
      const std::string path = fmt::format("{}/{}", group, i);
      const Handle array = openObject(file, path);
      const Value value = withContext(path, [&] { return readArray(array); });
      const std::string name = fmt::format("arr_{}", i);
      data.push_back(isRaw ? bytesDatum(name, Datum::Form::RawBytes, value.bytes())
                           : Datum{name, Datum::Form::Array, value});
    }
    return data;
  }

 private:
  Handle open() const {
    return {H5Fopen(path_.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT),
            "it is not a whole HDF5 file, or another program is still writing it"};
  }

  std::string path_;
  int64_t size_ = 0;
};

}  // namespace

DataSetPtr openHdf5Records(const std::string& path) { return std::make_shared<Hdf5Records>(path); }

}  // namespace cs

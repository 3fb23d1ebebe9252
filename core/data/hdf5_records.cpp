#include "core/data/hdf5_records.h"

#include <hdf5.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/file_stamp.h"
#include "core/ir/convert.h"
#include "core/ir/tensor_list.h"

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

TensorType typeOf(hid_t array) {
  const Handle stored(H5Dget_type(array), "it is not an array");
  const Handle space(H5Dget_space(array), kDamaged);
  require(H5Sget_simple_extent_type(space) != H5S_NULL, "it holds no data");
  std::vector<hsize_t> sizes(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  const TensorType type{elementType(stored), Shape(sizes.begin(), sizes.end())};
  requireSaneType(type);
  requireStored(array, type);
  return type;
}

/// The whole, or one entry of its first axis.
Value readArray(hid_t array, std::optional<int64_t> entry = {}) {
  TensorType type = typeOf(array);
  const Handle part(H5Dget_space(array), kDamaged);
  if (entry) {
    std::vector<hsize_t> start(type.rank());
    std::vector<hsize_t> sizes(type.shape.begin(), type.shape.end());
    start[0] = *entry;
    sizes[0] = 1;
    H5Sselect_hyperslab(part, H5S_SELECT_SET, start.data(), nullptr, sizes.data(), nullptr);
    type.shape.erase(type.shape.begin());
  }
  Value value = Value::allocate(type);
  const hsize_t count = value.count();
  const Handle memory(H5Screate_simple(1, &count, nullptr), kDamaged);
  const Handle stored(H5Dget_type(array), kDamaged);
  const hid_t wanted = value.dtype() == DType::Float32   ? H5T_NATIVE_FLOAT
                       : value.dtype() == DType::Float64 ? H5T_NATIVE_DOUBLE
                                                         : stored;
  const Handle native(H5Tget_native_type(wanted, H5T_DIR_ASCEND), kDamaged);
  require(H5Dread(array, native, entry ? hid_t{memory} : H5S_ALL, entry ? hid_t{part} : H5S_ALL,
                  H5P_DEFAULT, value.writableBytes()) >= 0,
          "it is damaged, or compressed with something other than gzip or szip");
  return value;
}

Handle openFile(const std::string& path) {
  return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT),
          "it is not a whole HDF5 file, or another program is still writing it"};
}

/// The paths of the arrays of numbers, in all groups.
std::vector<std::string> arrayPathsIn(hid_t file) {
  std::vector<std::string> paths;
  const auto collect = [](hid_t, const char* path, const H5L_info_t*, void* found) {
    static_cast<std::vector<std::string>*>(found)->emplace_back(path);
    return 0;
  };
  require(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &paths) >= 0, "{}", kDamaged);
  std::erase_if(paths, [&](const std::string& path) {
    const Handle object = openObject(file, path);
    if (H5Iget_type(object) != H5I_DATASET) return true;
    const H5T_class_t family = H5Tget_class(Handle(H5Dget_type(object), kDamaged));
    return family != H5T_INTEGER && family != H5T_FLOAT && family != H5T_ENUM;
  });
  return paths;
}

/// Of a file that is not in ONE's layout.
std::vector<StoredArray> plainArraysIn(const std::string& path, hid_t file) {
  std::vector<StoredArray> arrays;
  for (const std::string& name : arrayPathsIn(file)) {
    const auto read = [path, name, stamp = FileStamp(path)](std::optional<int64_t> entry) {
      const auto lock = lockLibrary();
      stamp.requireUnchanged(path);
      return readArray(openObject(openFile(path), name), entry);
    };
    withContext(printable(name), [&] {
      const Handle array = openObject(file, name);
      const TensorType type = typeOf(array);
      arrays.push_back(type.count() * elementSize(type.dtype) <= StoredArray::kHeldBytes
                           ? StoredArray::held(name, readArray(array))
                           : StoredArray{name, type, [read] { return read({}); }, read});
    });
  }
  require(!arrays.empty(), "it holds no arrays of numbers");
  return arrays;
}

/// The file is open only during a read, so that its owner can write it again in between.
class Hdf5Records : public DataSet {
 public:
  explicit Hdf5Records(std::string path) : path_(std::move(path)), stamp_(path_) {
    const auto lock = lockLibrary();
    size_ = childCount(openFile(path_), "/value");
    require(size_ > 0, "/value holds no records");
  }

  int64_t size() const override { return size_; }
  bool isCollection() const override { return true; }
  std::string nameOf(int64_t record) const override { return fmt::format("record {}", record); }

  std::vector<Datum> read(int64_t record) const override {
    const auto lock = lockLibrary();
    const Handle file = openFile(path_);
    stamp_.requireUnchanged(path_);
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
  std::string path_;
  FileStamp stamp_;
  int64_t size_ = 0;
};

constexpr std::string_view kUnwritable = "cannot be written as HDF5";

/// For a descriptor of NumPy's, as h5py would make it.
hid_t makeType(const std::string& descriptor) {
  const char kind = descriptor[1];
  const size_t size = std::stoul(descriptor.substr(2));
  if (kind == 'f') return H5Tcopy(size == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
  if (kind == 'c') {
    const hid_t part = size == 8 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE;
    const hid_t type = H5Tcreate(H5T_COMPOUND, size);
    H5Tinsert(type, "r", 0, part);
    H5Tinsert(type, "i", size / 2, part);
    return type;
  }
  if (kind == 'b') {
    const hid_t type = H5Tenum_create(H5T_STD_I8LE);
    for (const int8_t value : {int8_t{0}, int8_t{1}})
      H5Tenum_insert(type, value == 0 ? "FALSE" : "TRUE", &value);
    return type;
  }
  const hid_t type = H5Tcopy(kind == 'S' ? H5T_C_S1 : kind == 'i' ? H5T_STD_I64LE : H5T_STD_U64LE);
  H5Tset_size(type, size);
  if (kind == 'S') H5Tset_strpad(type, H5T_STR_NULLPAD);
  return type;
}

void writeName(hid_t array, const std::string& name) {
  const Handle type(H5Tcopy(H5T_C_S1), kUnwritable);
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  const Handle scalar(H5Screate(H5S_SCALAR), kUnwritable);
  const Handle attribute(H5Acreate2(array, "name", type, scalar, H5P_DEFAULT, H5P_DEFAULT),
                         kUnwritable);
  const char* text = name.c_str();
  require(H5Awrite(attribute, type, static_cast<const void*>(&text)) >= 0, "{}", kUnwritable);
}

void writeArray(hid_t group, size_t index, const NamedValue& named) {
  const Value value = visibleElements(named.value);
  const NumpyArray data =
      toNumpy(value.dtype() == DType::Float16 ? cast(value, DType::Float32) : value);
  const std::vector<hsize_t> sizes(value.shape().begin(), value.shape().end());
  const Handle space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr),
                     kUnwritable);
  const Handle type(makeType(data.descriptor), kUnwritable);
  const Handle array(H5Dcreate2(group, std::to_string(index).c_str(), type, space, H5P_DEFAULT,
                                H5P_DEFAULT, H5P_DEFAULT),
                     kUnwritable);
  require(data.data.empty() ||
              H5Dwrite(array, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data.data.data()) >= 0,
          "{}", kUnwritable);
  writeName(array, named.name);
}

Handle makeGroup(hid_t parent, const std::string& name) {
  return {H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), kUnwritable};
}

/// Memory for a file, which the library fills and resizes but leaves to us when it closes the file.
class FileMemory {
 public:
  FileMemory() = default;
  ~FileMemory() { std::free(data_); }
  FileMemory(const FileMemory&) = delete;
  FileMemory& operator=(const FileMemory&) = delete;

  const char* data() const { return static_cast<const char*>(data_); }

  /// Negative on failure.
  hid_t createFile() {
    H5FD_file_image_callbacks_t callbacks{};
    callbacks.image_realloc = resize;
    callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) { return 0; };
    callbacks.udata_copy = [](void* self) { return self; };
    callbacks.udata_free = [](void*) { return 0; };
    callbacks.udata = this;
    const Handle access(H5Pcreate(H5P_FILE_ACCESS), kUnwritable);
    H5Pset_fapl_core(access, 1 << 20, false);
    H5Pset_file_image_callbacks(access, &callbacks);
    // It would first read a file of that name, which this one cannot be. No two open ones share it.
    const std::string name = fmt::format("/dev/null/{}", static_cast<const void*>(this));
    return H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access);
  }

 private:
  static void* resize(void* old, size_t size, H5FD_file_image_op_t /*operation*/, void* self) {
    void* resized = std::realloc(old, size);
    if (resized) static_cast<FileMemory*>(self)->data_ = resized;
    return resized;
  }

  void* data_ = nullptr;
};

}  // namespace

/// The library cannot write to a descriptor, so the file is made in memory. All of it needs the
/// lock.
class Hdf5Writer::Image {
 public:
  Image() : file_(std::in_place, memory_.createFile(), kUnwritable) { makeGroup(*file_, "value"); }

  void add(const std::vector<NamedValue>& record) {
    const Handle group = makeGroup(*file_, fmt::format("value/{}", records_++));
    for (size_t i = 0; i < record.size(); ++i) writeArray(group, i, record[i]);
  }

  std::string_view close() {
    const bool isFlushed = H5Fflush(*file_, H5F_SCOPE_GLOBAL) >= 0;
    const ssize_t size = H5Fget_file_image(*file_, nullptr, 0);
    require(isFlushed && size > 0, "{}", kUnwritable);
    file_.reset();
    return {memory_.data(), static_cast<size_t>(size)};
  }

 private:
  FileMemory memory_;
  std::optional<Handle> file_;
  int64_t records_ = 0;
};

Hdf5Writer::Hdf5Writer(std::string path) : path_(std::move(path)) {
  const auto lock = lockLibrary();
  image_ = withContext(path_, [] { return std::make_unique<Image>(); });
}

Hdf5Writer::~Hdf5Writer() {
  const auto lock = lockLibrary();
  image_.reset();
}

void Hdf5Writer::add(const std::vector<NamedValue>& record) {
  const auto lock = lockLibrary();
  withContext(path_, [&] { image_->add(record); });
}

void Hdf5Writer::save() && {
  const auto lock = lockLibrary();
  writeFile(path_, [&](AtomicFile& file) { file.write(image_->close()); });
}

void writeHdf5Records(const std::string& path,
                      const std::vector<std::vector<NamedValue>>& records) {
  Hdf5Writer writer(path);
  for (const std::vector<NamedValue>& record : records) writer.add(record);
  std::move(writer).save();
}

DataSetPtr openHdf5(const std::string& path) {
  {
    const auto lock = lockLibrary();
    const Handle file = openFile(path);
    if (H5Lexists(file, "value", H5P_DEFAULT) <= 0 ||
        H5Iget_type(openObject(file, "/value")) != H5I_GROUP)
      return dataSetOf(plainArraysIn(path, file));
  }
  return std::make_shared<Hdf5Records>(path);
}

}  // namespace cs

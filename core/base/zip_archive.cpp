#include "core/base/zip_archive.h"

#include <zip.h>

#include <algorithm>
#include <optional>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

namespace cs {
namespace {

using Archive = std::unique_ptr<zip, void (*)(zip*)>;
using Source = std::unique_ptr<zip_source_t, void (*)(zip_source_t*)>;

struct ZipError : zip_error_t {
  ZipError() : zip_error_t() { zip_error_init(this); }
  ~ZipError() { zip_error_fini(this); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
};

Archive openArchive(const Source& source, int flags, ZipError& error) {
  Archive archive(source ? zip_open_from_source(source.get(), flags, &error) : nullptr,
                  zip_discard);
  if (!archive) fail("the zip archive cannot be opened: {}", zip_error_strerror(&error));
  zip_source_keep(source.get());
  return archive;
}

struct Directory {
  /// Where the archive's offsets count from. That is not 0 if it was concatenated to other data,
  /// which libzip does not detect.
  int64_t origin;
  uint64_t offset;
};

std::optional<Directory> findDirectory(const ByteSource& source) {
  constexpr int64_t kEndRecordSize = 22;
  const int64_t tailStart = std::max<int64_t>(0, source.size() - kEndRecordSize - UINT16_MAX);
  const Bytes tail = source.read(tailStart, source.size() - tailStart);
  const auto at = static_cast<int64_t>(tail.text().rfind("PK\5\6"));
  if (at < 0 || at + kEndRecordSize > tail.size()) return std::nullopt;
  if (at + kEndRecordSize + tail.read<uint16_t>(at + 20) != tail.size()) return std::nullopt;
  // In Zip64, a record that ends with the offset and one of 20 bytes come before.
  const bool isZip64 = at >= 28 && tail.text().substr(at - 20).starts_with("PK\6\7");
  if (isZip64) return Directory{0, tail.read<uint64_t>(at - 28)};
  const auto offset = tail.read<uint32_t>(at + 16);
  const int64_t end = int64_t{tail.read<uint32_t>(at + 12)} + offset;
  return Directory{std::max<int64_t>(0, tailStart + at - end), offset};
}

constexpr int64_t kRecordSize = 46;

/// A record is `size` bytes, and then as many as its fields at `lengths` say.
int64_t afterRecord(const ByteSource& source, int64_t at, int64_t size,
                    std::initializer_list<int64_t> lengths) {
  const Bytes record = source.read(at, size);
  for (const int64_t field : lengths) at += record.read<uint16_t>(field);
  return at + size;
}

/// Of the entry whose record in the directory lies at `at`. libzip keeps it to itself.
uint64_t entryOffset(const ByteSource& source, int64_t at) {
  constexpr uint16_t kZip64Field = 1;
  const Bytes record = source.read(at, kRecordSize);
  if (record.read<uint32_t>(42) != UINT32_MAX) return record.read<uint32_t>(42);
  const Bytes fields =
      source.read(at + kRecordSize + record.read<uint16_t>(28), record.read<uint16_t>(30));
  int64_t field = 0;
  while (fields.read<uint16_t>(field) != kZip64Field) field += 4 + fields.read<uint16_t>(field + 2);
  for (const int64_t size : {20, 24}) field += record.read<uint32_t>(size) == UINT32_MAX ? 8 : 0;
  return fields.read<uint64_t>(field + 4);
}

int64_t statedSize(zip* archive, size_t index) {
  zip_stat_t status{};
  zip_stat_index(archive, index, 0, &status);
  return static_cast<int64_t>(std::min<uint64_t>(status.size, limits::kUnpackedArchiveBytes + 1));
}

using Writer = FunctionRef<void(int64_t offset, std::string_view bytes)>;

/// Where libzip writes a new archive. It goes back to complete each entry's header.
struct Sink {
  static zip_int64_t serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    Sink& sink = *static_cast<Sink*>(self);
    const auto count = static_cast<int64_t>(length);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_WRITE: return sink.take({static_cast<char*>(data), length}) ? count : -1;
      case ZIP_SOURCE_TELL_WRITE: return sink.at;
      case ZIP_SOURCE_SEEK_WRITE:
        sink.at = zip_source_seek_compute_offset(sink.at, sink.size, data, length, nullptr);
        return 0;
      case ZIP_SOURCE_ERROR: return -1;
      default: return 0;
    }
  }

  bool take(std::string_view bytes) try {
    write(at, bytes);
    at += std::ssize(bytes);
    size = std::max(size, at);
    return true;
  } catch (...) {
    failure = std::current_exception();
    return false;
  }

  Writer write;
  int64_t at = 0;
  int64_t size = 0;
  std::exception_ptr failure{};
};

void writeArchive(const std::vector<ZipEntry>& entries, int64_t start, Writer write) {
  require(!entries.empty(), "there is nothing to write");
  Sink sink{write, start, start};
  ZipError error;
  const Source target(zip_source_function_create(Sink::serve, &sink, &error), zip_source_free);
  Archive archive = openArchive(target, ZIP_CREATE | ZIP_TRUNCATE, error);
  const auto requireSuccess = [&](bool succeeded) {
    if (sink.failure) std::rethrow_exception(sink.failure);
    if (!succeeded) fail("cannot be written: {}", zip_strerror(archive.get()));
  };
  for (const ZipEntry& entry : entries) {
    std::vector<zip_buffer_fragment_t> fragments;
    for (const Bytes& part : entry.parts) {
      auto* data = reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(part.data()));
      if (!part.empty()) fragments.push_back({data, static_cast<zip_uint64_t>(part.size())});
    }
    const Source content(
        zip_source_buffer_fragment(archive.get(), fragments.data(), fragments.size(), 0),
        zip_source_free);
    requireSuccess(content != nullptr);
    const zip_int64_t index = zip_file_add(archive.get(), entry.name.c_str(), content.get(), 0);
    requireSuccess(index >= 0);
    zip_source_keep(content.get());
    zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
  }
  const bool isClosed = zip_close(archive.get()) == 0;
  if (isClosed) std::ignore = archive.release();
  requireSuccess(isClosed);
}

}  // namespace

bool ZipReader::endsInArchive(const ByteSource& source) {
  return findDirectory(source).has_value();
}

ZipReader::ZipReader(const ByteSource& source) : source_(source), archive_(nullptr, zip_discard) {
  const int64_t origin = findDirectory(source).value_or(Directory()).origin;
  const int64_t size = source.size() - origin;
  ZipError error;
  Source window(nullptr, zip_source_free);
  if (source.path().empty()) {
    memory_ = source.read(origin, size);
    window.reset(zip_source_buffer_create(memory_.data(), size, 0, &error));
  } else {
    window.reset(
        zip_source_file_create(source.path().c_str(), source.offset() + origin, size, &error));
  }
  archive_ = openArchive(window, ZIP_RDONLY, error);

  int64_t unpacked = 0;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* name = zip_get_name(archive_.get(), i, ZIP_FL_ENC_RAW);
    names_.emplace_back(name ? name : "");
    unpacked += statedSize(archive_.get(), i);
    require(unpacked <= limits::kUnpackedArchiveBytes,
            "the zip archive unpacks to more than the limit of {} GiB",
            limits::kUnpackedArchiveBytes >> 30);
  }
}

int64_t ZipReader::start() const {
  const auto [origin, offset] = findDirectory(source_).value_or(Directory());
  const auto directory = static_cast<int64_t>(origin + offset);
  if (names_.empty()) return directory;
  return static_cast<int64_t>(origin + entryOffset(source_, directory));
}

void ZipReader::unpack(size_t index, std::span<std::byte> buffer,
                       FunctionRef<void(std::span<const std::byte>)> take) const {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(archive_.get(), index, 0), zip_fclose);
  if (!file)
    fail("{} cannot be unpacked: {}", printable(names_[index]), zip_strerror(archive_.get()));
  const auto fill = [&](void* target, int64_t room, int64_t expected) {
    if (zip_fread(file.get(), target, room) != expected)
      fail("{} is damaged: {}", printable(names_[index]), zip_file_strerror(file.get()));
  };
  for (int64_t left = statedSize(archive_.get(), index); left > 0; left -= std::ssize(buffer)) {
    buffer = buffer.first(std::min<int64_t>(left, std::ssize(buffer)));
    fill(buffer.data(), std::ssize(buffer), std::ssize(buffer));
    take(buffer);
  }
  // Reading on to the end is what makes libzip compare the checksum.
  char beyond = 0;
  fill(&beyond, 1, 0);
}

Bytes ZipReader::read(size_t index) const {
  const int64_t size = statedSize(archive_.get(), index);
  std::shared_ptr<std::byte> data = allocateBytes(size);
  unpack(index, {data.get(), static_cast<size_t>(size)}, [](auto) {});
  return {std::move(data), size};
}

ByteSource ZipReader::open(size_t index, int64_t mostHeld) const {
  if (statedSize(archive_.get(), index) <= mostHeld) return ByteSource(read(index));
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  std::vector<std::byte> buffer(1 << 20);
  unpack(index, buffer, [&](std::span<const std::byte> part) {
    require(file && std::fwrite(part.data(), part.size(), 1, file.get()) == 1 &&
                std::fflush(file.get()) == 0,
            "{} cannot be unpacked: there is no room for a temporary file",
            printable(names_[index]));
  });
  return ByteSource::open(fmt::format("/dev/fd/{}", fileno(file.get())));
}

ByteSource ZipReader::inPlace(size_t index) const {
  constexpr int64_t kMostHeld = 16 << 20;
  zip_stat_t status{};
  zip_stat_index(archive_.get(), index, 0, &status);
  const int64_t size = statedSize(archive_.get(), index);
  if (size <= kMostHeld || status.comp_method != ZIP_CM_STORE ||
      status.encryption_method != ZIP_EM_NONE)
    return ByteSource(read(index));
  const auto [origin, offset] = findDirectory(source_).value_or(Directory());
  auto at = static_cast<int64_t>(origin + offset);
  for (size_t i = 0; i < index; ++i) at = afterRecord(source_, at, kRecordSize, {28, 30, 32});
  constexpr int64_t kEntryHeaderSize = 30;
  const auto entry = static_cast<int64_t>(origin + entryOffset(source_, at));
  return source_.slice(afterRecord(source_, entry, kEntryHeaderSize, {26, 28}), size);
}

std::vector<NamedBytes> ZipReader::readAll() const {
  int64_t size = 0;
  for (size_t i = 0; i < names_.size(); ++i) size += statedSize(archive_.get(), i);
  require(size <= limits::kPackedFileBytes, "they unpack to more than the limit of {}",
          formatBytes(limits::kPackedFileBytes));
  std::vector<NamedBytes> files;
  files.reserve(names_.size());
  for (size_t i = 0; i < names_.size(); ++i) files.push_back({names_[i], read(i)});
  return files;
}

void writeZipFile(const std::string& path, const std::vector<ZipEntry>& entries) {
  writeFile(path, [&](AtomicFile& file) {
    writeArchive(entries, 0, [&](int64_t at, std::string_view bytes) { file.writeAt(at, bytes); });
  });
}

Bytes writeZipToMemory(const std::vector<ZipEntry>& entries, int64_t start) {
  std::string archive;
  writeArchive(entries, start, [&](int64_t at, std::string_view bytes) {
    archive.replace(at - start, bytes.size(), bytes);
  });
  return Bytes::copyOf(archive);
}

}  // namespace cs

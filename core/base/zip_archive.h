#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/base/byte_source.h"
#include "core/base/function_ref.h"

struct zip;

namespace cs {

/// By the first 8 bytes of a file. MediaPipe's .task files start with some padding.
inline bool startsAsZip(std::string_view head) {
  return head.find("PK\3\4") != std::string_view::npos;
}

class ZipReader {
 public:
  /// Whether the source ends in a zip archive, be it the whole source or appended to other data.
  static bool endsInArchive(const ByteSource& source);

  explicit ZipReader(const ByteSource& source);

  const std::vector<std::string>& names() const { return names_; }
  /// Where the first entry lies in the source.
  int64_t start() const;
  Bytes read(size_t index) const;
  /// An entry of more than `mostHeld` bytes is unpacked into a temporary file without a name.
  ByteSource open(size_t index, int64_t mostHeld) const;
  /// A large entry that is not compressed stays where it is, and its checksum is not compared.
  ByteSource inPlace(size_t index) const;
  std::vector<NamedBytes> readAll() const;

 private:
  /// Fills `buffer` again and again, and hands each filling to `take`.
  void unpack(size_t index, std::span<std::byte> buffer,
              FunctionRef<void(std::span<const std::byte>)> take) const;

  ByteSource source_;
  Bytes memory_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::vector<std::string> names_;
};

/// An entry to write, whose content is `parts` joined.
struct ZipEntry {
  std::string name;
  std::vector<Bytes> parts;
};

/// Both store entries uncompressed, and need at least one. The file is replaced atomically.
void writeZipFile(const std::string& path, const std::vector<ZipEntry>& entries);
/// Its offsets count from the start of a file in which `start` bytes come before it.
Bytes writeZipToMemory(const std::vector<ZipEntry>& entries, int64_t start = 0);

}  // namespace cs

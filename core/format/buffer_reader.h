#pragma once

#include <filesystem>
#include <map>

#include "core/format/dispatch_options.h"
#include "core/format/flat_reader.h"
#include "core/ir/buffer.h"

namespace cs {

/// Finds a model's buffers: inside the FlatBuffer, after it, or in files beside it. A buffer with
/// no data is null, and one that cannot be had says why.
class BufferReader {
 public:
  BufferReader(const fb::Table& model, const ByteSource& source);

  BufferPtr numbered(uint32_t index) const;
  BufferPtr external(uint32_t id) const;
  /// Bytes after the FlatBuffer, as buffers and operators address them. The same range gives the
  /// same buffer.
  BufferPtr appended(uint64_t offset, uint64_t size);
  bool isAppended(FileRange range) const { return appended_.contains(range); }
  /// All that `appended` was asked for.
  std::vector<FileRange> appendedRanges() const;
  /// Those that could be opened.
  const std::vector<std::string>& externalFiles() const { return externalFiles_; }

 private:
  void readExternalBuffers(const fb::Table& model);
  ByteSource openBeside(const std::string& name) const;

  ByteSource source_;
  std::vector<BufferPtr> numbered_;
  std::map<FileRange, BufferPtr> appended_;
  std::map<uint32_t, BufferPtr> external_;
  std::vector<std::string> externalFiles_;
};

}  // namespace cs

#include "core/format/buffer_reader.h"

#include "core/base/text.h"
#include "core/format/fields.gen.h"

namespace cs {

BufferReader::BufferReader(const fb::Table& model, const ByteSource& source) : source_(source) {
  // Entries that name the same bytes are one buffer, to be read and saved once.
  std::map<const std::byte*, BufferPtr> distinct;
  for (const fb::Table& table : model.tables(fb::Model::buffers, fb::Buffer::kInfo)) {
    const Bytes data = table.bytes(fb::Buffer::data);
    const uint64_t offset = table[fb::Buffer::offset];
    const uint64_t size = table[fb::Buffer::size];
    BufferPtr& buffer = distinct[data.data()];
    if (!buffer && !data.empty()) buffer = std::make_shared<Buffer>(data);
    numbered_.push_back(data.empty() ? appended(offset, size) : buffer);
  }
  readExternalBuffers(model);
}

BufferPtr BufferReader::numbered(uint32_t index) const {
  if (index < numbered_.size()) return numbered_[index];
  if (index == 0) return nullptr;
  return Buffer::unreadable(
      fmt::format("it names buffer {} in a file with {} buffers", index, numbered_.size()));
}

BufferPtr BufferReader::external(uint32_t id) const {
  const auto found = external_.find(id);
  if (found != external_.end()) return found->second;
  return Buffer::unreadable(fmt::format("it names external buffer {}, which is not listed", id));
}

BufferPtr BufferReader::appended(uint64_t offset, uint64_t size) {
  if (offset == 0 || size == 0) return nullptr;
  if (offset == 1) return Buffer::unreadable("its writer never filled in the offset of its data");
  BufferPtr& buffer = appended_[{offset, size}];
  if (!buffer) buffer = std::make_shared<Buffer>(source_, offset, size);
  return buffer;
}

std::vector<FileRange> BufferReader::appendedRanges() const {
  std::vector<FileRange> ranges;
  for (const auto& [range, buffer] : appended_) ranges.push_back(range);
  return ranges;
}

void BufferReader::readExternalBuffers(const fb::Table& model) {
  using Entry = fb::ExternalBuffer;
  const auto groups = model.tables(fb::Model::externalBufferGroups, fb::ExternalBufferGroup::kInfo);
  std::map<std::string, ByteSource> files;
  for (const fb::Table& entry : model.tables(fb::Model::externalBuffers, Entry::kInfo)) {
    const uint32_t group = entry[Entry::group];
    const std::string packing = entry.text(Entry::packing);
    const std::string name =
        group < groups.size() ? groups[group].text(fb::ExternalBufferGroup::name) : "";
    BufferPtr& buffer = external_[entry[Entry::id]];
    try {
      require(!name.empty(), "has no name");
      require(packing.empty() || packing == "unpacked", "has the unknown packing '{}'",
              printable(packing));
      if (!files.contains(name)) files.emplace(name, openBeside(name));
      buffer = std::make_shared<Buffer>(files.at(name), entry[Entry::offset], entry[Entry::length]);
    } catch (const Error& error) {
      buffer = Buffer::unreadable(
          fmt::format("its external file '{}' {}", printable(name), error.what()));
    }
  }
  for (const auto& [name, file] : files) externalFiles_.push_back(name);
}

ByteSource BufferReader::openBeside(const std::string& name) const {
  namespace fs = std::filesystem;
  require(!source_.path().empty() && source_.offset() == 0,
          "is out of reach of a model inside another file");
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(source_.path()).parent_path(), error);
  const fs::path file = fs::weakly_canonical(folder / name, error);
  const fs::path relative = file.lexically_relative(folder);
  require(!error && !relative.empty() && *relative.begin() != "..",
          "lies outside the model's folder");
  return ByteSource::open(file);
}

}  // namespace cs

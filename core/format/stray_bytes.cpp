#include "core/format/stray_bytes.h"

#include <algorithm>

namespace cs {
namespace {

constexpr int64_t kChunk = 16 << 20;

}  // namespace

std::vector<BufferPtr> findStrayBytes(const ByteSource& source, std::vector<FileRange> claimed) {
  const auto fileSize = static_cast<uint64_t>(source.size());
  std::erase_if(claimed, [&](const FileRange& range) {
    return range.offset > fileSize || range.size > fileSize - range.offset;
  });
  claimed.push_back({fileSize, 0});
  std::ranges::sort(claimed);
  std::vector<BufferPtr> stretches;
  uint64_t end = 0;
  for (const auto& [offset, size] : claimed) {
    if (offset > end) {
      auto gap = std::make_shared<Buffer>(source, end, offset - end);
      // A long one would hold up the opening, so it is looked at only when the model is saved.
      const bool isLong = gap->size() > kChunk;
      if (!isLong) gap->content();
      if (isLong || !isPadding(*gap)) stretches.push_back(std::move(gap));
    }
    end = std::max(end, offset + size);
  }
  return stretches;
}

bool isPadding(const Buffer& stretch) {
  const std::string zeros(std::min(kChunk, stretch.size()), '\0');
  for (int64_t at = 0; at < stretch.size(); at += kChunk) {
    if (!zeros.starts_with(stretch.read(at, std::min(kChunk, stretch.size() - at)).text()))
      return false;
  }
  return true;
}

}  // namespace cs

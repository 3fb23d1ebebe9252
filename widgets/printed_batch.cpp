#include "widgets/printed_batch.h"

#include <utility>

namespace cs {

bool PrintedBatch::add(std::string_view text, bool isError) {
  constexpr size_t kMostBytes = 64 << 10;
  const std::scoped_lock lock(mutex_);
  size_t& bytes = bytes_[isError ? 1 : 0];
  if (bytes > kMostBytes) return false;
  const bool isFirst = pieces_.empty();
  if (isFirst || pieces_.back().isError != isError) pieces_.push_back({{}, isError});
  pieces_.back().text += text.substr(0, kMostBytes - bytes);
  bytes += text.size();
  if (bytes > kMostBytes) pieces_.back().text += "\n… output left out …\n";
  return isFirst;
}

std::vector<PrintedBatch::Piece> PrintedBatch::take() {
  const std::scoped_lock lock(mutex_);
  bytes_ = {};
  return std::exchange(pieces_, {});
}

}  // namespace cs

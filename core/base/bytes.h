#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace cs {

/// Uninitialised memory, aligned for any element type.
std::shared_ptr<std::byte> allocateBytes(int64_t size);

/// Immutable bytes with shared ownership. Copies and slices do not copy the content.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::shared_ptr<const std::byte> data, int64_t size)
      : data_(std::move(data)), size_(size) {}
  static Bytes copyOf(std::string_view content);

  const std::byte* data() const { return data_.get(); }
  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const std::shared_ptr<const std::byte>& owner() const { return data_; }
  std::string_view text() const {
    return {reinterpret_cast<const char*>(data()), static_cast<size_t>(size_)};
  }

  /// Throws if the range is not inside.
  Bytes slice(int64_t offset, int64_t size) const;

  /// The little-endian value at `offset`, aligned or not. Throws if it is not inside.
  template <class T>
  T read(int64_t offset) const {
    requireRange(offset, sizeof(T));
    T value;
    std::memcpy(&value, data() + offset, sizeof(T));
    return value;
  }

 private:
  void requireRange(int64_t offset, int64_t size) const;

  std::shared_ptr<const std::byte> data_;
  int64_t size_ = 0;
};

struct NamedBytes {
  std::string name;
  Bytes content;
};

template <class T>
std::string_view asText(const T* data, int64_t count) {
  return {reinterpret_cast<const char*>(data), count * sizeof(T)};
}

}  // namespace cs

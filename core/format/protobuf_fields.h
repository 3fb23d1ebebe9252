#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// The wire format of protocol buffers. These throw if a message is damaged.

namespace cs::protobuf {

/// One field of a protocol buffer: a number, or the bytes of a string, message or packed list.
struct Field {
  uint64_t id = 0;
  uint64_t number = 0;
  std::string_view bytes{};
  bool hasBytes = false;
};

std::vector<Field> fieldsOf(std::string_view message);
/// The last with this id, or an empty one.
Field fieldOf(std::string_view message, uint64_t id);

/// For the entries of a packed list.
uint64_t takeVarint(std::string_view& rest);
uint64_t takeFixed(std::string_view& rest, size_t size);

}  // namespace cs::protobuf

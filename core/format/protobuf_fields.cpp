#include "core/format/protobuf_fields.h"

#include <cstring>

#include "core/base/error.h"

namespace cs::protobuf {
namespace {

std::string_view take(std::string_view& rest, uint64_t size) {
  require(size <= rest.size(), "the message ends early");
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

}  // namespace

uint64_t takeVarint(std::string_view& rest) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(rest, 1)[0]);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  fail("a number is too long");
}

uint64_t takeFixed(std::string_view& rest, size_t size) {
  uint64_t number = 0;
  std::memcpy(&number, take(rest, size).data(), size);
  return number;
}

std::vector<Field> fieldsOf(std::string_view message) {
  enum Wire : uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };
  std::vector<Field> fields;
  while (!message.empty()) {
    const uint64_t tag = takeVarint(message);
    Field& field = fields.emplace_back(Field{.id = tag >> 3, .hasBytes = (tag & 7) == kSized});
    switch (tag & 7) {
      case kVarint: field.number = takeVarint(message); break;
      case kFixed64: field.number = takeFixed(message, 8); break;
      case kFixed32: field.number = takeFixed(message, 4); break;
      case kSized: field.bytes = take(message, takeVarint(message)); break;
      default: fail("a field is of an unknown kind");
    }
  }
  return fields;
}

Field fieldOf(std::string_view message, uint64_t id) {
  Field last;
  for (const Field& field : fieldsOf(message)) {
    if (field.id == id) last = field;
  }
  return last;
}

}  // namespace cs::protobuf

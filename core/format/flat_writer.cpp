#include "core/format/flat_writer.h"

#include <algorithm>

namespace cs::fb {

TableWriter& TableWriter::set(Array<uint8_t> field, std::string_view bytes, size_t alignment) {
  if (bytes.empty()) return *this;
  builder_.ForceVectorAlignment(bytes.size(), 1, alignment);
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  return set(Link{field.id}, builder_.CreateVector(data, bytes.size()).Union());
}

TableWriter& TableWriter::set(Link field, std::string_view text) {
  return text.empty() ? *this : setEvenIfEmpty(field, text);
}

TableWriter& TableWriter::setEvenIfEmpty(Link field, std::string_view text) {
  return set(field, builder_.CreateString(text.data(), text.size()).Union());
}

TableWriter& TableWriter::set(Link field, Offset table) {
  if (!table.IsNull()) fields_.push_back({field.id, 0, table.o});
  return *this;
}

TableWriter& TableWriter::set(Link field, const std::vector<Offset>& tables) {
  return set(field, builder_.CreateVector(tables).Union());
}

Offset TableWriter::finish() {
  std::ranges::stable_sort(fields_, std::greater(), &Field::size);
  const flatbuffers::uoffset_t start = builder_.StartTable();
  for (const auto& [id, size, bits] : fields_) {
    const uint16_t slot = slotOf(id);
    if (size == 0) builder_.AddOffset(slot, Offset(static_cast<flatbuffers::uoffset_t>(bits)));
    if (size == 1) builder_.AddElement(slot, static_cast<uint8_t>(bits));
    if (size == 4) builder_.AddElement(slot, static_cast<uint32_t>(bits));
    if (size == 8) builder_.AddElement(slot, bits);
  }
  return builder_.EndTable(start);
}

}  // namespace cs::fb

#include "core/format/flat_reader.h"

#include <algorithm>

namespace cs::fb {
namespace {

/// About what a tensor or an operator takes in memory.
constexpr int64_t kTableCost = 192;

const uint8_t* start(const Bytes& buffer) {
  return reinterpret_cast<const uint8_t*>(buffer.data());
}

}  // namespace

Reader::Reader(Bytes buffer)
    : buffer_(std::move(buffer)),
      verifier_(start(buffer_), buffer_.size(), 64, UINT32_MAX),
      allowance_(32 * buffer_.size() + (int64_t{128} << 20)) {}

Table Reader::root(const TableInfo& info) {
  const Table none(*this, nullptr, info);
  return {*this, none.follow(start(buffer_)), info};
}

void Reader::spend(int64_t bytes) {
  allowance_ -= bytes;
  require(allowance_ >= 0, "its tables refer to each other far more often than a model's do");
}

void Reader::reach(const uint8_t* at, size_t size) {
  const int64_t end = at - start(buffer_) + static_cast<int64_t>(size);
  extent_ = std::clamp(end, extent_, buffer_.size());
}

Table::Table(Reader& reader, const uint8_t* at, const TableInfo& info)
    : reader_(&reader), table_(reinterpret_cast<const flatbuffers::Table*>(at)), name_(info.name) {
  if (!table_) return;
  verify(table_->VerifyTableStart(reader.verifier_) && reader.verifier_.EndTable());
  const int slotsEnd = flatbuffers::ReadScalar<flatbuffers::voffset_t>(table_->GetVTable());
  reader.spend(kTableCost + slotsEnd);
  reader.reach(table_->GetVTable(), slotsEnd);
  // The second number of a vtable is the table's size, with the fields that are never read.
  if (slotsEnd >= slotOf(0))
    reader.reach(at, flatbuffers::ReadScalar<flatbuffers::voffset_t>(table_->GetVTable() + 2));
  for (int id = info.fieldCount; 4 + 2 * id < slotsEnd; ++id) {
    if (table_->CheckField(slotOf(id))) {
      reader.noteUnknown(fmt::format("field {} of {}", id, info.name));
      break;
    }
  }
}

Table Table::table(Link field, const TableInfo& info) const {
  return {*reader_, follow(locate(field.id, sizeof(flatbuffers::uoffset_t))), info};
}

std::vector<Table> Table::tables(Link field, const TableInfo& info) const {
  std::vector<Table> tables;
  for (int64_t i = 0, size = count(field); i < size; ++i) tables.push_back(tableAt(field, i, info));
  return tables;
}

Table Table::tableAt(Link field, int64_t index, const TableInfo& info) const {
  const Bytes offsets = vector(field.id, sizeof(flatbuffers::uoffset_t));
  return {*reader_, follow(start(offsets) + index * sizeof(flatbuffers::uoffset_t)), info};
}

int64_t Table::count(Link field) const {
  return vector(field.id, sizeof(flatbuffers::uoffset_t)).size() /
         int64_t{sizeof(flatbuffers::uoffset_t)};
}

const uint8_t* Table::locate(int id, size_t size) const {
  const size_t offset = table_ ? table_->GetOptionalFieldOffset(slotOf(id)) : 0;
  if (offset == 0) return nullptr;
  const auto* base = reinterpret_cast<const uint8_t*>(table_);
  verify(reader_->verifier_.Verify(base - start(reader_->buffer_) + offset, size));
  return base + offset;
}

const uint8_t* Table::follow(const uint8_t* offset) const {
  if (!offset) return nullptr;
  const size_t distance = reader_->verifier_.VerifyOffset(offset - start(reader_->buffer_));
  verify(distance != 0);
  return offset + distance;
}

Bytes Table::vector(int id, size_t elementSize) const {
  const uint8_t* at = follow(locate(id, sizeof(flatbuffers::uoffset_t)));
  if (!at) return {};
  size_t end = 0;
  verify(reader_->verifier_.VerifyVectorOrString(at, elementSize, &end));
  reader_->reach(start(reader_->buffer_), end);
  const int64_t first = at + sizeof(flatbuffers::uoffset_t) - start(reader_->buffer_);
  return reader_->buffer_.slice(first, static_cast<int64_t>(end) - first);
}

Bytes Table::copiedVector(int id, size_t elementSize) const {
  Bytes stored = vector(id, elementSize);
  reader_->spend(stored.size());
  return stored;
}

void Table::verify(bool holds) const {
  if (!holds) {
    throw Malformed(
        fmt::format("the file is truncated or damaged: a {} table points outside it", name_));
  }
}

}  // namespace cs::fb

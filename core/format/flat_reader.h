#pragma once

#include <flatbuffers/flatbuffers.h>

#include <set>
#include <string>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/format/field.h"

namespace cs::fb {

/// The FlatBuffer refers to bytes that are not there.
class Malformed : public Error {
 public:
  using Error::Error;
};

class Table;

/// Reads a FlatBuffer through the library's verifier, field by field. That lets one reader serve
/// both dialects, and notice the fields that our schema lacks.
class Reader {
 public:
  explicit Reader(Bytes buffer);

  Table root(const TableInfo& info);

  /// Throws past an allowance that grows with the buffer. Tables can be shared, so a small file
  /// could otherwise unfold into a huge model.
  void spend(int64_t bytes);

  /// Where the last of what has been read so far ends.
  int64_t extent() const { return extent_; }

  void noteUnknown(std::string what) { unknown_.insert(std::move(what)); }
  std::vector<std::string> unknown() const { return {unknown_.begin(), unknown_.end()}; }

 private:
  friend class Table;

  void reach(const uint8_t* at, size_t size);

  Bytes buffer_;
  flatbuffers::Verifier verifier_;
  int64_t allowance_;
  int64_t extent_ = 0;
  std::set<std::string> unknown_;
};

/// An absent table converts to false, and has every field at its default.
class Table {
 public:
  explicit operator bool() const { return table_ != nullptr; }

  template <class T>
  T operator[](Scalar<T> field) const {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    const uint8_t* at = locate(field.id, sizeof(Stored));
    if (!at) return field.fallback;
    Stored value;
    std::memcpy(&value, at, sizeof(value));
    return static_cast<T>(value);
  }

  /// In the buffer, of a field that is present.
  template <class T>
  int64_t positionOf(Scalar<T> field) const {
    return reinterpret_cast<const std::byte*>(locate(field.id, sizeof(T))) -
           reader_->buffer_.data();
  }

  /// The elements, converted to `Element`.
  template <class Element, class T>
  std::vector<Element> list(Array<T> field) const {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    const Bytes stored = copiedVector(field.id, sizeof(Stored));
    std::vector<Element> elements(stored.size() / sizeof(Stored));
    for (size_t i = 0; i < elements.size(); ++i) {
      elements[i] = static_cast<Element>(stored.read<Stored>(i * sizeof(Stored)));
    }
    return elements;
  }

  /// Shares the file's bytes.
  Bytes bytes(Array<uint8_t> field) const { return vector(field.id, 1); }
  std::string text(Array<uint8_t> field) const { return text(Link{field.id}); }
  std::string text(Link field) const { return std::string(copiedVector(field.id, 1).text()); }
  Table table(Link field, const TableInfo& info) const;
  std::vector<Table> tables(Link field, const TableInfo& info) const;
  /// One of those tables, whatever the others are like.
  Table tableAt(Link field, int64_t index, const TableInfo& info) const;
  /// Of those tables, without reading them.
  int64_t count(Link field) const;

  Reader& reader() const { return *reader_; }

 private:
  friend class Reader;

  Table(Reader& reader, const uint8_t* at, const TableInfo& info);
  const uint8_t* locate(int id, size_t size) const;
  const uint8_t* follow(const uint8_t* offset) const;
  Bytes vector(int id, size_t elementSize) const;
  Bytes copiedVector(int id, size_t elementSize) const;
  void verify(bool holds) const;

  Reader* reader_;
  const flatbuffers::Table* table_;
  std::string_view name_;
};

}  // namespace cs::fb

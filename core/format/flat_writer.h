#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>
#include <vector>

#include "core/format/field.h"

namespace cs::fb {

using Builder = flatbuffers::FlatBufferBuilder;
using Offset = flatbuffers::Offset<void>;

/// Collects a table's fields and writes it last, so that children can be built along the way.
/// Scalars at their default, and empty strings and vectors, are left out.
class TableWriter {
 public:
  explicit TableWriter(Builder& builder) : builder_(builder) {}

  template <class T>
  TableWriter& set(Scalar<T> field, auto value) {
    const auto stored = static_cast<T>(value);
    Field entry{field.id, sizeof(T)};
    std::memcpy(&entry.bits, &stored, sizeof(T));
    if (stored != field.fallback) fields_.push_back(entry);
    return *this;
  }

  template <class T, class Element>
  TableWriter& set(Array<T> field, const std::vector<Element>& elements) {
    return elements.empty() ? *this : setEvenIfEmpty(field, elements);
  }

  /// For vectors that runtimes read without looking whether they are there.
  template <class T, class Element>
  TableWriter& setEvenIfEmpty(Array<T> field, const std::vector<Element>& elements) {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    const std::vector<Stored> stored(elements.begin(), elements.end());
    return set(Link{field.id}, builder_.CreateVector(stored).Union());
  }

  TableWriter& set(Array<uint8_t> field, std::string_view bytes, size_t alignment = 4);
  TableWriter& set(Link field, std::string_view text);
  TableWriter& setEvenIfEmpty(Link field, std::string_view text);
  TableWriter& set(Link field, Offset table);
  TableWriter& set(Link field, const std::vector<Offset>& tables);

  /// A vector of the tables that `write` makes of `items`.
  TableWriter& setEach(Link field, const auto& items, auto&& write) {
    std::vector<Offset> tables;
    tables.reserve(items.size());
    for (const auto& item : items) tables.push_back(write(item));
    return set(field, tables);
  }

  Offset finish();

 private:
  struct Field {
    int id;
    /// 0 for an offset.
    size_t size;
    uint64_t bits = 0;
  };

  Builder& builder_;
  std::vector<Field> fields_;
};

}  // namespace cs::fb

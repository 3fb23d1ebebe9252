#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// The schema as data. The definitions are generated from core/format/schema.

namespace cs {

struct Enumerator {
  int64_t value;
  std::string_view name;
};

enum class Storage : uint8_t { Bool, Int8, Uint8, Int32, Uint32, Int64, Float, Text };

struct OptionField {
  std::string_view name;
  Storage storage;
  bool isList;
  int64_t fallback;
  std::span<const Enumerator> enumerators;
};

struct OptionTable {
  /// The union tag, plus kSecondUnion for a member of BuiltinOptions2.
  int tag;
  std::string_view name;
  std::span<const OptionField> fields;

  static constexpr int kSecondUnion = 256;
};

/// Sorted by tag.
std::span<const OptionTable> optionTables();
/// Sorted by value, like every list of enumerators.
std::span<const Enumerator> opcodeNames();
std::span<const Enumerator> dtypeNames();

const OptionTable* findOptionTable(int tag);
/// Empty if there is no such enumerator.
std::string_view enumeratorName(std::span<const Enumerator> enumerators, int64_t value);

}  // namespace cs

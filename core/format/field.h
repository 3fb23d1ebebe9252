#pragma once

#include <cstdint>
#include <string_view>

// What fields.gen.h describes the tables with.

namespace cs::fb {

struct TableInfo {
  std::string_view name;
  int fieldCount;
};

template <class T>
struct Scalar {
  int id;
  T fallback;
};

/// A vector of scalars.
template <class T>
struct Array {
  int id;
};

/// A string, a table, a union's member, or a vector of tables.
struct Link {
  int id;
};

/// Where a field's entry lies in a vtable.
constexpr uint16_t slotOf(int id) { return static_cast<uint16_t>(4 + 2 * id); }

}  // namespace cs::fb

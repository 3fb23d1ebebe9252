#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/ir/schema.h"

namespace cs {

/// Integers, booleans and enums are int64_t; byte lists are strings.
using OptionValue =
    std::variant<int64_t, float, std::string, std::vector<int64_t>, std::vector<float>>;

/// One option table with its values. Generic code walks the fields; kernels and passes convert
/// to and from the plain structs of options.gen.h.
class Options {
 public:
  /// No table, as for an operator that stores none.
  Options() = default;
  /// Every field at its default.
  explicit Options(const OptionTable& table);

  template <class Struct>
  static Options of(Struct typed) {
    Options options(*findOptionTable(Struct::kTag));
    auto value = options.values_.begin();
    typed.forEachField([&]<class T>(T& field) { *value++ = static_cast<Stored<T>>(field); });
    return options;
  }

  /// The defaults if another table, or none, is stored.
  template <class Struct>
  Struct as() const {
    Struct typed;
    if (!table_ || table_->tag != Struct::kTag) return typed;
    auto value = values_.begin();
    typed.forEachField(
        [&]<class T>(T& field) { field = static_cast<T>(std::get<Stored<T>>(*value++)); });
    return typed;
  }

  const OptionTable* table() const { return table_; }
  std::span<const OptionField> fields() const;
  const OptionValue& operator[](size_t field) const { return values_[field]; }
  OptionValue& operator[](size_t field) { return values_[field]; }

  /// The integer or enum field of that name, in whichever table is stored.
  int64_t integer(std::string_view name, int64_t fallback = 0) const;
  std::string text(size_t field) const;

  bool operator==(const Options&) const = default;

 private:
  template <class T>
  using Stored = std::conditional_t<std::is_integral_v<T> || std::is_enum_v<T>, int64_t, T>;

  const OptionTable* table_ = nullptr;
  std::vector<OptionValue> values_;
};

}  // namespace cs
